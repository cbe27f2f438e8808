#include "runtime/linear/spectral.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>

#include "runtime/base/error.hpp"
#include "runtime/base/parallel.hpp"
#include "runtime/cell/cellwise.hpp"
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

// Of a matrix that is at least as tall as wide.
struct ThinSvd {
  Matrix long_vectors;   // As columns.
  Matrix values;         // A column.
  Matrix short_vectors;  // As rows.
};

ThinSvd svd_by_lapack(const Matrix& a) {
  const Index rank = a.cols();
  Matrix columns = dense_transpose(a), values = Matrix::uninitialized(rank, 1);
  Matrix long_vectors = Matrix::uninitialized(rank, a.rows()), short_vectors = Matrix::uninitialized(rank, rank);
  const ColumnMajor cells = as_transpose(columns);
  if (rank > 0)
    Lapack(6 * factoring_work(a))
        .singular_values(cells, as_transpose(long_vectors), values.mutable_cells(), as_transpose(short_vectors));
  columns = {};
  return {dense_transpose(long_vectors), values, dense_transpose(short_vectors)};
}

// Each band of a very tall matrix is decomposed while it is in the cache, and then stands in as the square S t(V).
ThinSvd thin_svd(const Matrix& a) {
  const Index rank = a.cols(), height = std::max(16 * rank, 2 * cells_per_task / std::max<Index>(rank, 1));
  const Index bands = a.rows() / height;
  if (bands < 2 || rank == 0) return svd_by_lapack(a);
  const auto rows_of = [&](Index band) {
    return Extent{band * height, band + 1 == bands ? a.rows() : (band + 1) * height};
  };
  Buffer<double> vectors(a.size()), squares(bands * rank * rank);
  parallel_each(bands, [&](Index band) {
    const ThinSvd part = svd_by_lapack(a.row_view(rows_of(band)));
    expand_rows(part.long_vectors, {0, rows_of(band).size()}, &vectors[band * height * rank]);
    expand_rows(cellwise(CellOp::Multiply, part.short_vectors, part.values), {0, rank}, &squares[band * rank * rank]);
  });
  ThinSvd whole = thin_svd({bands * rank, rank, std::move(squares)});
  Matrix long_vectors(a.rows(), rank, vectors);
  parallel_each(bands, [&](Index band) {
    const Matrix turned =
        product(long_vectors.row_view(rows_of(band)), whole.long_vectors.row_view({band * rank, (band + 1) * rank}));
    expand_rows(turned, {0, turned.rows()}, &vectors[band * height * rank]);
  });
  whole.long_vectors = std::move(long_vectors);
  return whole;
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
  ThinSvd thin = thin_svd(tall ? a.dense() : dense_transpose(a));
  const Index rank = thin.values.rows();
  Matrix signs = Matrix::filled(1, rank, 1);
  for (Index i = 0; i < rank; ++i) {
    if (!points_backward(thin.short_vectors.row(i), rank)) continue;
    negate_row(thin.short_vectors, i);
    signs.mutable_cells()[i] = -1;
  }
  // Adding to zero turns -0 into 0.
  std::array<Value, 3> operands = {0.0, std::move(thin.long_vectors), signs};
  const Matrix long_vectors = cellwise(CellOp::AddProduct, operands),
               short_vectors = dense_transpose(thin.short_vectors);
  return {tall ? long_vectors : short_vectors,
          one_cell_per_row(rank, std::identity(), [&](Index i) { return thin.values.at(i, 0); }),
          tall ? short_vectors : long_vectors};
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
