#pragma once

#include "runtime/cell/aggregate.hpp"

// The serial inner loops of cumulative and grouped aggregates.
namespace hoplop::kernels {

// Dense rows that lie `step` cells apart, and where their running results go; that is null if they are not wanted.
struct ScanBlock {
  const double* from;
  double* to;
  Index rows, cols, step;
};

// Runs down each column. The column's state is its cell in `totals` and, for a sum, the rounding error in `errors`.
void scan_down(Aggregation how, const ScanBlock& block, double* totals, double* errors);

// Adds each row to the compensated sums that start at `places[r]` in `totals` and `errors`, unless that is negative.
// The rows lie in a Buffer, and each run of sums is padded to a multiple of `sum_padding`.
constexpr Index sum_padding = 8;
void add_rows_at(const ScanBlock& block, const Index* places, double* totals, double* errors);

// Sums along each row, from zero.
void scan_across(const ScanBlock& block);

}  // namespace hoplop::kernels
