#pragma once

#include <utility>

#include "runtime/matrix/matrix.hpp"

namespace hoplop::kernels {

// In these two, NaN matches NaN.
bool contains_value(const Matrix& x, double value);
bool contains_row(const Matrix& x, const Matrix& row);

// In each row, groups the cells by their two labels, leaving out those where either is zero. Returns the number of
// each cell's group and its size. `b` has the shape of `a`, or is one row.
std::pair<Matrix, Matrix> row_class_meet(const Matrix& a, const Matrix& b);

}  // namespace hoplop::kernels
