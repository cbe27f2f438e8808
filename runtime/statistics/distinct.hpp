#pragma once

#include "runtime/matrix/matrix.hpp"

// Kernels that find the different values of a matrix. The two zeros are one value, and so are all NaN.
namespace hoplop::kernels {

Index count_distinct(const Matrix& x);
// A column with a count for each row.
Matrix count_distinct_in_rows(const Matrix& x);

// The different values as a column, in the order of SystemDS's hash table, which scripts pass on.
Matrix unique(const Matrix& x);
// Those of each row, padded with zeros to the longest.
Matrix unique_in_rows(const Matrix& x);

}  // namespace hoplop::kernels
