#pragma once

#include "runtime/matrix/matrix.hpp"
#include "runtime/value/args.hpp"

namespace hoplop {

struct Region {
  Extent rows, cols;

  static Region all_of(const Matrix& x) { return {{0, x.rows()}, {0, x.cols()}}; }
  bool operator==(const Region&) const = default;
};

// What the four bounds from `args[first_bound]` on select in a table of this size; throws unless they lie inside.
// They are row_from, row_to, col_from and col_to, counted from 1. A single position has no `_to`, and an empty
// slot neither bound.
Region region_of(Index rows, Index cols, const Args& args, std::size_t first_bound);

// Throws unless a value of this shape fits the region exactly.
void check_fit(Region region, Index rows, Index cols);

namespace kernels {

// A long run of whole dense rows shares the cells of `x`.
Matrix slice(const Matrix& x, Region region);

// These write in place if `x` has no other owner, so move it in.
Matrix assign(Matrix x, Region region, const Matrix& value);
Matrix assign(Matrix x, Region region, double value);

// Writes a region of `x`, in either format, as dense rows that lie `to_step` cells apart.
void copy_region(const Matrix& x, Region region, double* to, Index to_step);

}  // namespace kernels
}  // namespace hoplop
