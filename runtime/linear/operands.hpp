#pragma once

#include <string_view>

#include "runtime/base/function_ref.hpp"
#include "runtime/linear/lapack.hpp"
#include "runtime/matrix/matrix.hpp"

// What the kernels of this folder share.
namespace hoplop::kernels {

void expect_square(const Matrix& a, std::string_view builtin);

// Rows times columns times the smaller of the two: the flops of a factorization, up to a small factor.
double factoring_work(const Matrix& a);

// The cells of `x`, made writable, as LAPACK reads them.
inline ColumnMajor as_transpose(Matrix& x) { return {x.mutable_cells(), x.cols(), x.rows()}; }

// Always dense.
Matrix dense_transpose(const Matrix& x);

// Whether each cell of a dense, square `a` equals its mirror image, up to the relative `tolerance` or to rounding
// errors on the scale of the two diagonal cells.
bool is_symmetric(const Matrix& a, double tolerance);

// A square matrix, in the format that suits it, whose row r has `value(r)` in `column(r)` and is otherwise zero.
Matrix one_cell_per_row(Index size, FunctionRef<Index(Index)> column, FunctionRef<double(Index)> value);

Matrix identity(Index size);

}  // namespace hoplop::kernels
