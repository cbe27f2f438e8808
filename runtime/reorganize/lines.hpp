#pragma once

#include "runtime/matrix/matrix.hpp"

// Kernels that choose or reorder whole rows or columns.
namespace hoplop::kernels {

// Row i of the result is row `rows[i]` of `x`.
Matrix pick_rows(const Matrix& x, const Buffer<Index>& rows);
// The same for a dense column of valid positions, which count from 1.
Matrix pick_labelled_rows(const Matrix& x, const Matrix& labels);
// As `pick_rows` for columns, which must ascend.
Matrix pick_columns(const Matrix& x, const Buffer<Index>& columns);

Matrix reverse_rows(const Matrix& x);
// Moves row i to i + shift, wrapping round.
Matrix roll_rows(const Matrix& x, Index shift);

// The ascending positions of the rows, or columns, that hold a cell other than zero.
Buffer<Index> occupied_rows(const Matrix& x);
Buffer<Index> occupied_columns(const Matrix& x);
// The same for the cells of a vector.
Buffer<Index> occupied_cells(const Matrix& vector);

// The non-zeros of `x`, row by row, as a column.
Matrix nonzero_cells(const Matrix& x);

}  // namespace hoplop::kernels
