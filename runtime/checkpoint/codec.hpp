#pragma once

#include <bit>
#include <span>
#include <string>

#include "runtime/io/output_file.hpp"

// The items of which checkpoint files are made. docs/checkpoints.md gives the format.
namespace hoplop::checkpoint {

static_assert(std::endian::native == std::endian::little);

using Checksum = std::int64_t;
Checksum checksum_of(std::string_view bytes, Checksum seed = 0);

// Damage is told from other faults by its message, which is all that comes back from another rank.
[[noreturn]] void fail_as_damaged(std::string_view file, std::string_view why);
bool is_damage(const Error& error);

// All of a file.
std::string contents_of(const std::string& path);

class Encoder {
 public:
  explicit Encoder(io::OutputPiece& bytes) : bytes_(bytes) {}

  template <class T>
  void array(const T* items, Index count) {
    bytes_.add({reinterpret_cast<const char*>(items), count * sizeof(T)});
  }
  void integer(std::int64_t x) { array(&x, 1); }
  void text(std::string_view characters) {
    integer(std::ssize(characters));
    bytes_.add(characters);
  }

 private:
  io::OutputPiece& bytes_;
};

// Fails as damaged rather than pass the end of its bytes.
class Decoder {
 public:
  Decoder(std::string_view bytes, std::string_view file) : bytes_(bytes), file_(file) {}

  Index remaining() const { return std::ssize(bytes_); }
  void require(bool holds, std::string_view otherwise) const {
    if (!holds) fail_as_damaged(file_, otherwise);
  }

  std::string_view bytes(Index count);
  std::int64_t integer() { return io::load<std::int64_t>(bytes(sizeof(std::int64_t)).data()); }
  // From 0 up to, but not including, `end`.
  Index below(Index end);
  bool flag() { return below(2) == 1; }
  // Of items that follow and take a word or more each, so that no count can ask for much memory.
  Index count() { return below(remaining() / Index{sizeof(std::int64_t)} + 1); }
  std::string_view text() { return bytes(integer()); }

  template <class T>
  Buffer<T> array(Index count) {
    require(count >= 0 && count <= remaining() / Index{sizeof(T)}, "it ends too early");
    Buffer<T> items(count);
    bytes(count * Index{sizeof(T)}).copy(reinterpret_cast<char*>(items.data()), std::string_view::npos);
    return items;
  }

 private:
  std::string_view bytes_;
  std::string_view file_;
};

}  // namespace hoplop::checkpoint
