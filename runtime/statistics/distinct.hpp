#pragma once

#include <utility>

#include "runtime/matrix/matrix.hpp"

// Kernels that compare cells for identity: the two zeros are one value, and so are all NaN.
namespace hoplop::kernels {

Index count_distinct(const Matrix& x);
// A column with a count for each row.
Matrix count_distinct_in_rows(const Matrix& x);

// The different values as a column, in the order of SystemDS's hash table, which scripts pass on.
Matrix unique(const Matrix& x);
// Those of each row, padded with zeros to the longest.
Matrix unique_in_rows(const Matrix& x);

bool contains_value(const Matrix& x, double value);
bool contains_row(const Matrix& x, const Matrix& row);

// In each row, groups the cells by their two labels, leaving out those where either is zero. Returns the number of
// each cell's group and its size. `b` has the shape of `a`, or is one row.
std::pair<Matrix, Matrix> row_class_meet(const Matrix& a, const Matrix& b);

}  // namespace hoplop::kernels
