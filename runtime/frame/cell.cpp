#include "runtime/frame/cell.hpp"

#include <algorithm>

#include "runtime/base/error.hpp"

namespace hoplop {

void FrameCell::refuse_reserved_integer() {
  throw Error("a frame cannot hold {} as an integer, because it marks missing cells: use a STRING column",
              missing_bits);
}

FrameCell TextArena::put_long(std::string_view text) {
  if (text.size() > UINT32_MAX) throw Error("a frame cell cannot hold {} bytes: the limit is 4 GB", text.size());
  const auto size = static_cast<std::uint32_t>(text.size());
  const std::size_t needed = sizeof size + size;
  if (needed > room_) {
    // Growing slowly bounds the unused tail of the many arenas that parallel work makes.
    room_ = std::max(needed, std::clamp<std::size_t>(stored_ / 4, 64, 1 << 20));
    next_ = blocks_.emplace_back(static_cast<Index>(room_)).data();
  }
  char* stored = next_;
  std::memcpy(stored, &size, sizeof size);
  std::memcpy(stored + sizeof size, text.data(), size);
  next_ += needed;
  room_ -= needed;
  stored_ += needed;
  return FrameCell(reinterpret_cast<std::uint64_t>(stored) << 8 | FrameCell::arena_tag);
}

}  // namespace hoplop
