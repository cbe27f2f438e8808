#pragma once

#include <cstdint>
#include <span>

#include "runtime/neural/windows.hpp"

// The SIMD loops between the cells of one plane and the stops of a window. All cells lie in Buffers.
namespace hoplop {

// The runs of some rows of stops. A table of stops has one row for each tap, `tap_step` cells apart;
// with a step of 0 all taps meet in one row.
struct Runs {
  std::span<const TapRun> all;
  Index stride;
  Index tap_step;
};

enum class Combine : std::uint8_t { Copy, Add, Max };

// Combines the cell under each tap into the table.
void gather_taps(const Runs& runs, Combine how, const double* plane, double* table);

// Adds the table's entries to the cells under their taps.
void scatter_taps(const Runs& runs, const double* table, double* plane);

// Sets each stop of `winners` to the position of its first cell that equals its `maxima`, or is NaN.
void find_winners(const Runs& runs, const double* plane, const double* maxima, double* winners);

}  // namespace hoplop
