#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "runtime/frame/cell.hpp"

namespace hoplop {

// Numbers distinct cells from 0, in the order of their first appearance. It keeps the cells, but not their arena.
class CellDictionary {
 public:
  static constexpr Index absent = -1;

  // Cells that are not texts are equal if their bits are.
  explicit CellDictionary(bool of_texts) : of_texts_(of_texts) { resize_table(16); }
  CellDictionary(CellDictionary&&) = default;
  CellDictionary& operator=(CellDictionary&&) = default;

  void reserve(Index count);
  bool is_large() const { return slots_.size() > most_cached_slots; }
  // Loops over many distinct cells call this for the cell that is `lookahead` further on.
  static constexpr Index lookahead = 12;
  void prefetch(const FrameCell& cell) const {
    if (is_large()) __builtin_prefetch(&slots_[home_of(key_of(cell))]);
  }

  Index size() const { return std::ssize(cells_); }
  const std::vector<FrameCell>& cells() const { return cells_; }

  Index find(const FrameCell& cell) const { return slots_[slot_for(cell, key_of(cell))].number; }
  Index add(const FrameCell& cell) {
    const std::uint64_t key = key_of(cell);
    const Index slot = slot_for(cell, key);
    return slots_[slot].number != absent ? slots_[slot].number : insert(slot, cell, key);
  }

 private:
  struct Slot {
    std::uint64_t key = 0;
    Index number = absent;
  };

  static constexpr Index most_cached_slots = 1 << 14;

  bool is_long(const FrameCell& cell) const { return of_texts_ && cell.is_in_arena(); }
  // Of a long text a hash whose lowest byte no short one has.
  std::uint64_t key_of(const FrameCell& cell) const {
    return is_long(cell) ? std::hash<std::string_view>()(cell.text()) | 0xff : cell.bits();
  }
  Index home_of(std::uint64_t key) const {
    const __uint128_t product = static_cast<__uint128_t>(key) * 0x9e37'79b9'7f4a'7c15;
    return static_cast<Index>(static_cast<std::uint64_t>(product >> 64 ^ product) * 0xd6e8'feb8'6659'fd93 >> shift_);
  }
  Index slot_for(const FrameCell& cell, std::uint64_t key) const {
    for (Index at = home_of(key);; at = (at + 1) & (slots_.size() - 1)) {
      const Slot& slot = slots_[at];
      if (slot.number == absent || (slot.key == key && (!is_long(cell) || cells_[slot.number].text() == cell.text())))
        return at;
    }
  }
  Index insert(Index slot, const FrameCell& cell, std::uint64_t key);
  void resize_table(Index slots);

  bool of_texts_;
  int shift_ = 0;
  Buffer<Slot> slots_;
  std::vector<FrameCell> cells_;
};

// Java's String.hashCode.
std::int32_t java_hash(std::string_view text);
// The order in which Java's HashMap lists these texts, if they were added in this order.
std::vector<Index> java_map_order(std::span<const FrameCell> texts);

}  // namespace hoplop
