#pragma once

#include <span>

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

// Adds a row that lies in a Buffer to compensated sums, whose runs are padded to a multiple of `sum_padding`.
constexpr Index sum_padding = 8;
struct RowAddition {
  const double* row;
  double* totals;
  double* errors;
};
void add_rows(std::span<const RowAddition> additions, Index cols);

// Sums along each row, from zero.
void scan_across(const ScanBlock& block);

}  // namespace hoplop::kernels
