#include "runtime/linear/solve.hpp"

#include <algorithm>

#include "runtime/base/error.hpp"
#include "runtime/linear/factor.hpp"
#include "runtime/linear/householder.hpp"
#include "runtime/linear/operands.hpp"
#include "runtime/linear/small_solve.hpp"
#include "runtime/reorganize/indexing.hpp"
#include "runtime/reorganize/lines.hpp"

namespace hoplop::kernels {
namespace {

bool has_zero_on_diagonal(const Matrix& a) {
  for (Index i = 0; i < a.rows(); ++i)
    if (a.at(i, i) == 0) return true;
  return false;
}

// Elimination meets an exact zero in systems such as (1 2; 2 4), where reflections leave a rounding error and go on.
Matrix solve_by_reflections(const Matrix& a, const Matrix& b) {
  const Index n = a.rows(), width = n + b.cols();
  Matrix joined = Matrix::uninitialized(n, width);
  for (Index r = 0; r < n; ++r) {
    expand_rows(a, {r, r + 1}, joined.mutable_cells() + r * width);
    expand_rows(b, {r, r + 1}, joined.mutable_cells() + r * width + n);
  }
  const Matrix reduced = householder_qr(joined).triangle;
  if (has_zero_on_diagonal(reduced) || occupied_rows(a).size() < n)
    throw Error("this {} matrix is singular", a.shape());
  Matrix x = slice(reduced, {{0, n}, {n, width}});
  solve_triangular(Panel::of(reduced), Triangle::Upper, x);
  return x;
}

}  // namespace

Matrix solve(const Matrix& a, const Matrix& b) {
  expect_square(a, "solve");
  if (a.rows() != b.rows())
    throw Error("solve needs as many rows on both sides, but the matrices are {} and {}", a.shape(), b.shape());
  if (b.size() == 0) return Matrix::dense_zeros(b.rows(), b.cols());
  if (is_small_system(b.rows(), b.cols())) {
    std::optional<Matrix> x = solve_small(a.dense(), b.dense());
    return x ? *x : solve_by_reflections(a, b);
  }
  Matrix factors = a, x = b;
  const Buffer<Index> swaps = factor_lu(factors);
  if (has_zero_on_diagonal(factors)) return solve_by_reflections(a, b);
  swap_rows(x, swaps);
  solve_triangular(Panel::of(factors), Triangle::LowerWithOnes, x);
  solve_triangular(Panel::of(factors), Triangle::Upper, x);
  return x;
}

Matrix inverse(const Matrix& a) {
  expect_square(a, "inv");
  return solve(a, identity(a.rows()));
}

}  // namespace hoplop::kernels
