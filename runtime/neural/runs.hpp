#pragma once

#include <cstdint>
#include <span>

#include "runtime/neural/windows.hpp"

// The SIMD loops between the cells of images and the stops of a window. All cells lie in Buffers.
namespace hoplop {

// The runs of some rows of stops, for several planes that follow each other. A table of stops has a row for each tap
// of each plane; with a `tap_step` of 0, all taps of a plane meet in one row.
struct Runs {
  std::span<const TapRun> all;
  Index stride;
  Index planes;
  Index plane_size;
  Index tap_step;    // In the table.
  Index plane_step;  // Likewise.
};

enum class Combine : std::uint8_t { Copy, Add, Max };

// Combines the cell under each tap into the table.
void gather_taps(const Runs& runs, Combine how, const double* cells, double* table);

// Adds the table's entries to the cells under their taps.
void scatter_taps(const Runs& runs, const double* table, double* cells);

// Sets each stop of `winners`, which start as -1, to the position of its first cell that equals `maxima` or is NaN.
void find_winners(const Runs& runs, const double* cells, const double* maxima, double* winners);

}  // namespace hoplop
