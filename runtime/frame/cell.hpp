#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "runtime/base/buffer.hpp"

namespace hoplop {

// One cell of a frame, in one word whatever the column's type, so that slicing and binding only move words.
// It is missing, or else an integer, a double or a text: the column knows which. A text of up to seven bytes lies
// in the word itself, after its length; a longer one lies in a TextArena, and the word holds its address.
class FrameCell {
 public:
  static constexpr std::size_t longest_inline_text = 7;

  FrameCell() = default;
  static FrameCell missing() { return FrameCell(missing_bits); }
  static FrameCell of_real(double x) { return FrameCell(x == x ? std::bit_cast<std::uint64_t>(x) : nan_bits); }
  static FrameCell of_integer(std::int64_t x) {
    if (static_cast<std::uint64_t>(x) == missing_bits) refuse_reserved_integer();
    return FrameCell(static_cast<std::uint64_t>(x));
  }

  bool is_missing() const { return bits_ == missing_bits; }
  std::uint64_t bits() const { return bits_; }
  std::int64_t integer() const { return static_cast<std::int64_t>(bits_); }
  double real() const { return std::bit_cast<double>(bits_); }

  // Of texts: two that are inline are equal exactly if their bits are.
  bool is_in_arena() const { return (bits_ & 0xff) == arena_tag; }
  // The view may point into this very cell.
  std::string_view text() const& {
    if (!is_in_arena()) return {reinterpret_cast<const char*>(&bits_) + 1, bits_ & 7};
    const auto* stored = reinterpret_cast<const char*>(bits_ >> 8);
    std::uint32_t size = 0;
    std::memcpy(&size, stored, sizeof size);
    return {stored + sizeof size, size};
  }
  std::string_view text() && = delete;

 private:
  friend class TextArena;
  static_assert(std::endian::native == std::endian::little);
  static constexpr std::uint64_t arena_tag = 8;
  static constexpr std::uint64_t nan_bits = 0x7ff8'0000'0000'0000;
  // As a double a NaN that `of_real` never stores, as a text an empty one, as an integer one of no significance.
  static constexpr std::uint64_t missing_bits = 0x7fff'9e37'79b9'7f10;

  explicit FrameCell(std::uint64_t bits) : bits_(bits) {}
  [[noreturn]] static void refuse_reserved_integer();

  std::uint64_t bits_;
};

// Keeps the long texts of cells. They never move or change, so copies of an arena share them.
class TextArena final : public Object {
 public:
  TextArena() = default;
  TextArena(const TextArena& other) : Object(other), blocks_(other.blocks_) {}
  TextArena& operator=(const TextArena&) = delete;

  FrameCell put(std::string_view text) {
    if (text.size() > FrameCell::longest_inline_text) return put_long(text);
    std::uint64_t bits = 0;
    for (std::size_t i = text.size(); i-- > 0;) bits = (bits | static_cast<unsigned char>(text[i])) << 8;
    return FrameCell(bits | text.size());
  }

  // Keeps the other's texts alive too.
  void share(const TextArena& other) { blocks_.insert(blocks_.end(), other.blocks_.begin(), other.blocks_.end()); }

 private:
  FrameCell put_long(std::string_view text);

  std::vector<Buffer<char>> blocks_;
  char* next_ = nullptr;
  std::size_t room_ = 0;
  std::size_t stored_ = 0;
};

}  // namespace hoplop
