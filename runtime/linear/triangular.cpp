#include "runtime/linear/triangular.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/base/error.hpp"
#include "runtime/base/parallel.hpp"
#include "runtime/linear/factor.hpp"
#include "runtime/linear/operands.hpp"

namespace hoplop::kernels {
namespace {

constexpr double least_lu_pivot = 1e-11;
constexpr double least_cholesky_pivot = 1e-10;

bool is_singular(const Matrix& factors) {
  for (Index i = 0; i < factors.rows(); ++i)
    if (std::abs(factors.at(i, i)) < least_lu_pivot) return true;
  return false;
}

// Calls `edit(r, cells of row r)` on all threads.
template <class Edit>
void edit_rows(Matrix& x, const Edit& edit) {
  double* cells = x.mutable_cells();
  parallel_for(x.rows(), grain_for(x.cols()), [&](Extent part) {
    for (Index r = part.begin; r < part.end; ++r) edit(r, cells + r * x.cols());
  });
}

}  // namespace

LuFactors lu(const Matrix& a) {
  expect_square(a, "lu");
  const Index n = a.rows();
  Matrix upper = a;
  const Buffer<Index> swaps = factor_lu(upper);
  if (is_singular(upper)) throw Error("lu needs a regular matrix, but this {} one is singular", a.shape());
  Matrix lower = Matrix::uninitialized(n, n);
  edit_rows(lower, [&](Index r, double* row) {
    std::copy_n(upper.row(r), r, row);
    std::fill(row + r, row + n, 0.0);
    row[r] = 1;
  });
  edit_rows(upper, [](Index r, double* row) { std::fill_n(row, r, 0.0); });
  Buffer<Index> source(n);
  std::iota(source.begin(), source.end(), 0);
  for (Index r = 0; r < n; ++r) std::swap(source[r], source[swaps[r]]);
  return {one_cell_per_row(
              n, [&](Index r) { return source[r]; }, [](Index) { return 1.0; }),
          lower, upper};
}

double determinant(const Matrix& a) {
  expect_square(a, "det");
  Matrix factors = a;
  const Buffer<Index> swaps = factor_lu(factors);
  if (is_singular(factors)) return a.range().has_nan ? not_a_number : 0;
  // The exponent is kept apart, so that only a result that is itself out of range overflows.
  double fraction = 1;
  int exponent = 0;
  for (Index i = 0; i < a.rows(); ++i) {
    int shift = 0;
    fraction = std::frexp(fraction * factors.at(i, i), &shift);
    exponent += shift;
    if (swaps[i] != i) fraction = -fraction;
  }
  return std::ldexp(fraction, exponent);
}

Matrix cholesky(const Matrix& a) {
  expect_square(a, "cholesky");
  Matrix columns = a.dense();
  if (!is_symmetric(columns, 1e-6))
    throw Error("cholesky needs a symmetric matrix, but this one {}",
                a.range().is_finite() ? "differs from its transpose" : "has NaN or infinite cells");
  factor_cholesky(columns);
  bool definite = true;
  for (Index i = 0; i < a.rows(); ++i) definite &= columns.at(i, i) * columns.at(i, i) > least_cholesky_pivot;
  if (!definite)
    throw Error("cholesky needs a positive definite matrix, but this one has a pivot that is not above {}",
                least_cholesky_pivot);
  edit_rows(columns, [](Index r, double* row) { std::fill_n(row, r, 0.0); });
  return dense_transpose(columns);
}

}  // namespace hoplop::kernels
