#pragma once

#include "runtime/matrix/matrix.hpp"

namespace hoplop::kernels {

// The same cells under another shape, read and filled row by row, or else column by column.
Matrix reshape(const Matrix& x, Index rows, Index cols, bool by_row = true);

// A matrix with `cols` columns whose cell (i, first + i) is `column[i]`.
Matrix diagonal_matrix(const Matrix& column, Index cols, Index first = 0);
// The cells (i, first + i) as a column.
Matrix diagonal_of(const Matrix& x, Index first = 0);

struct Triangle {
  bool lower;
  bool with_diagonal;
  bool with_values;  // Or else ones.
};

// Zero outside the triangle. `first_row` is the place of `x` in a taller matrix.
Matrix triangle_of(const Matrix& x, Triangle triangle, Index first_row = 0);

}  // namespace hoplop::kernels
