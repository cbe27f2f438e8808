#pragma once

#include "runtime/cell/aggregate.hpp"
#include "runtime/matrix/matrix.hpp"

namespace hoplop::kernels {

// The running Sum, Product, Min or Max down each column. Sums are compensated. It goes on from the rows in `before`,
// if given, and overwrites `x` if that has no other owner.
Matrix cumulate(Aggregation how, Matrix x, const Matrix* before = nullptr);

// Two dense rows that can stand in for all of `x` in another band's `before`.
Matrix cumulative_carry(Aggregation how, const Matrix& x);

// The running sum along each row.
Matrix cumulative_row_sums(Matrix x);

// The column y[i] = x[i, 0] + x[i, 1] * y[i - 1], where y[-1] is `before`.
Matrix cumulative_sum_product(const Matrix& x, double before = 0);

}  // namespace hoplop::kernels
