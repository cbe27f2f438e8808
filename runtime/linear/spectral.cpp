#include "runtime/linear/spectral.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "runtime/base/error.hpp"
#include "runtime/linear/operands.hpp"
#include "runtime/product/product.hpp"

namespace hoplop::kernels {
namespace {

constexpr double symmetry_tolerance = 1e-12;

void expect_finite(const Matrix& a, std::string_view builtin) {
  if (!a.range().is_finite()) throw Error("{} needs finite cells, but this matrix has NaN or an infinity", builtin);
}

// Whether the first large cell is negative. The largest would not do: rounding decides between equals such as (1, -1).
bool points_backward(const double* vector, Index size) {
  double largest = 0;
  for (Index i = 0; i < size; ++i) largest = std::max(largest, std::abs(vector[i]));
  return *std::find_if(vector, vector + size - 1, [&](double x) { return std::abs(x) > 0.83 * largest; }) < 0;
}

void negate_row(Matrix& x, Index r) {
  double* row = x.mutable_cells() + r * x.cols();
  std::transform(row, row + x.cols(), row, [](double cell) { return 0 - cell; });
}

// These two give the vectors as rows.
EigenPairs symmetric_pairs(Matrix a) {
  Matrix values = Matrix::uninitialized(a.rows(), 1);
  const ColumnMajor cells = as_transpose(a);
  Lapack(4 * factoring_work(a)).symmetric_eigen(cells, values.mutable_cells());
  return {values, a};
}

EigenPairs general_pairs(const Matrix& a) {
  const Index n = a.rows();
  Matrix columns = dense_transpose(a), vectors = Matrix::uninitialized(n, n);
  Buffer<double> values(n);
  const ColumnMajor cells = as_transpose(columns);
  Lapack(4 * factoring_work(a)).general_eigen(cells, values.data(), as_transpose(vectors));
  Buffer<Index> order(n);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](Index i, Index j) { return values[i] < values[j]; });
  EigenPairs sorted{Matrix::uninitialized(n, 1), std::move(columns)};
  for (Index i = 0; i < n; ++i) {
    sorted.values.mutable_cells()[i] = values[order[i]];
    std::copy_n(vectors.row(order[i]), n, sorted.vectors.mutable_cells() + i * n);
  }
  return sorted;
}

}  // namespace

EigenPairs eigen(const Matrix& a) {
  expect_square(a, "eigen");
  expect_finite(a, "eigen");
  Matrix cells = a.dense();
  EigenPairs pairs = is_symmetric(cells, symmetry_tolerance) ? symmetric_pairs(std::move(cells)) : general_pairs(cells);
  for (Index i = 0; i < a.rows(); ++i)
    if (points_backward(pairs.vectors.row(i), a.cols())) negate_row(pairs.vectors, i);
  return {pairs.values, dense_transpose(pairs.vectors)};
}

// LAPACK is faster on tall matrices, so it gets `a` or its transpose, whichever is tall.
SingularTriples svd(const Matrix& a) {
  expect_finite(a, "svd");
  const bool tall = a.rows() >= a.cols();
  const Index rank = std::min(a.rows(), a.cols());
  Matrix columns = tall ? dense_transpose(a) : a.dense();
  Matrix long_vectors = Matrix::uninitialized(rank, columns.cols()), short_vectors = Matrix::uninitialized(rank, rank);
  Buffer<double> values(rank);
  const ColumnMajor cells = as_transpose(columns);
  if (rank > 0)
    Lapack(6 * factoring_work(a))
        .singular_values(cells, as_transpose(long_vectors), values.data(), as_transpose(short_vectors));
  columns = {};
  short_vectors = dense_transpose(short_vectors);
  for (Index i = 0; i < rank; ++i) {
    if (!points_backward(short_vectors.row(i), rank)) continue;
    negate_row(short_vectors, i);
    negate_row(long_vectors, i);
  }
  return {dense_transpose(tall ? long_vectors : short_vectors),
          one_cell_per_row(rank, std::identity(), [&](Index i) { return values[i]; }),
          dense_transpose(tall ? short_vectors : long_vectors)};
}

Matrix symmetric_root(const Matrix& a) {
  expect_square(a, "sqrtMatrixJava");
  expect_finite(a, "sqrtMatrixJava");
  Matrix cells = a.dense();
  if (!is_symmetric(cells, symmetry_tolerance))
    throw Error("sqrtMatrixJava needs a symmetric matrix, but this one differs from its transpose");
  auto [values, vectors] = symmetric_pairs(std::move(cells));
  const Index n = a.rows();
  for (Index i = 0; i < n; ++i) {
    const double value = values.at(i, 0);
    if (value < -symmetry_tolerance * std::abs(values.at(n - 1, 0)))
      throw Error("sqrtMatrixJava needs a positive definite matrix, but this one has the eigenvalue {}", value);
    const double fourth_root = std::sqrt(std::sqrt(std::max(value, 0.0)));
    double* row = vectors.mutable_cells() + i * n;
    std::transform(row, row + n, row, [&](double cell) { return cell * fourth_root; });
  }
  return product(vectors, vectors, {.left = true});
}

}  // namespace hoplop::kernels
