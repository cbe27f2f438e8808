#include "runtime/checkpoint/codec.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace hoplop::checkpoint {
namespace {

constexpr std::string_view damage_mark = " is damaged: ";

}  // namespace

Checksum checksum_of(std::string_view bytes, Checksum seed) {
  return static_cast<Checksum>(XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed));
}

void fail_as_damaged(std::string_view file, std::string_view why) { throw Error("{}{}{}", file, damage_mark, why); }

bool is_damage(const Error& error) { return std::string_view(error.what()).find(damage_mark) != std::string::npos; }

std::string contents_of(const std::string& path) {
  const io::InputFile file(path);
  return file.text({0, file.size()});
}

std::string_view Decoder::bytes(Index count) {
  require(count >= 0 && count <= remaining(), "it ends too early");
  return std::exchange(bytes_, bytes_.substr(count)).substr(0, count);
}

Index Decoder::below(Index end) {
  const Index number = integer();
  require(number >= 0 && number < end, "a number is out of range");
  return number;
}

}  // namespace hoplop::checkpoint
