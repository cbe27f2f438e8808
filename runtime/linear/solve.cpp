#include "runtime/linear/solve.hpp"

#include <algorithm>

#include "runtime/base/error.hpp"
#include "runtime/linear/householder.hpp"
#include "runtime/linear/operands.hpp"
#include "runtime/linear/small_solve.hpp"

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
  if (has_zero_on_diagonal(reduced)) throw Error("this {} matrix is singular", a.shape());
  Matrix columns = dense_transpose(reduced);
  const ColumnMajor all = as_transpose(columns);
  Lapack(0).solve_upper(all.part({0, n}, {0, n}), Lapack::Read::AsIs, all.part({0, n}, {n, width}));
  return dense_transpose(columns.row_view({n, width}));
}

}  // namespace

// LAPACK factors the transpose, which is how it reads our cells.
Matrix solve(const Matrix& a, const Matrix& b) {
  expect_square(a, "solve");
  if (a.rows() != b.rows())
    throw Error("solve needs as many rows on both sides, but the matrices are {} and {}", a.shape(), b.shape());
  if (b.size() == 0) return Matrix::dense_zeros(b.rows(), b.cols());
  if (is_small_system(b.rows(), b.cols())) {
    std::optional<Matrix> x = solve_small(a.dense(), b.dense());
    return x ? *x : solve_by_reflections(a, b);
  }
  Matrix factors = a.dense(), x = dense_transpose(b);
  const ColumnMajor left = as_transpose(factors), right = as_transpose(x);
  {
    const Lapack lapack(factoring_work(a) + 2 * static_cast<double>(a.size()) * right.cols);
    const Buffer<int> swaps = lapack.factor_lu(left);
    lapack.solve_lu(left, swaps, Lapack::Read::Transposed, right);
  }
  return has_zero_on_diagonal(factors) ? solve_by_reflections(a, b) : dense_transpose(x);
}

Matrix inverse(const Matrix& a) {
  expect_square(a, "inv");
  if (is_small_system(a.rows(), a.cols())) return solve(a, identity(a.rows()));
  Matrix result = a.dense();
  const ColumnMajor cells = as_transpose(result);
  {
    const Lapack lapack(2 * factoring_work(a));
    const Buffer<int> swaps = lapack.factor_lu(cells);
    if (!has_zero_on_diagonal(result)) {
      lapack.invert_lu(cells, swaps);
      return result;
    }
  }
  return solve_by_reflections(a, identity(a.rows()));
}

}  // namespace hoplop::kernels
