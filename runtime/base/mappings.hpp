#pragma once

#include <cstddef>

#include "runtime/base/spill.hpp"

// Large blocks: in memory while the budget allows, and in scratch files beyond it.
namespace hoplop {

constexpr std::size_t huge_page = std::size_t{2} << 20;

struct Mapping {
  Block block;
  bool fresh = false;  // Untouched, and so all zeros.
};

// At least so many bytes, in whole huge pages. Throws an Error that names the sizes.
Mapping take_mapping(double bytes);
void give_back_mapping(std::byte* begin);
// Those that were given back are kept for reuse until then.
void unmap_idle_mappings();

// The bytes of this process's memory that are in neither mappings nor files. Spills mappings if the heap needs their
// room for so many more, as far as it can.
double make_room_for_heap(double more_bytes);

}  // namespace hoplop
