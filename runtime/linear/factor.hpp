#pragma once

#include "runtime/matrix/panel.hpp"

// Factorizations that halve their matrix again and again, so that nearly all their work is products. They work in
// place, on all threads, and the number of threads does not show in the result. A sparse or shared matrix is
// first replaced by a dense copy.
namespace hoplop::kernels {

// Overwrites a square matrix with L (below the diagonal, whose ones are left out) and U, pivoting by rows.
// Step i swapped row i with the row at position i of the result. A singular matrix gets a zero on the diagonal.
Buffer<Index> factor_lu(Matrix& a);

// Overwrites the upper triangle of a symmetric matrix with the U of t(U) %*% U; what lies below it is spoilt.
// Unless the matrix is positive definite, a cell of the diagonal ends up as zero or NaN.
void factor_cholesky(Matrix& a);

enum class Triangle : std::uint8_t { Lower, LowerWithOnes, Upper };

// Overwrites `b` with the solution of `triangle %*% x = b`. The other half of `triangle` is not read.
void solve_triangular(const Panel& triangle, Triangle kind, Matrix& b);

void swap_rows(Matrix& x, const Buffer<Index>& swaps);

}  // namespace hoplop::kernels
