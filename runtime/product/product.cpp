#include "runtime/product/product.hpp"

#include <array>

#include "runtime/base/error.hpp"
#include "runtime/cell/aggregate.hpp"
#include "runtime/cell/cellwise.hpp"
#include "runtime/matrix/density.hpp"
#include "runtime/product/dense_product.hpp"
#include "runtime/product/sparse_product.hpp"
#include "runtime/reorganize/transpose.hpp"

namespace hoplop::kernels {
namespace {

// A matrix that may stand for its transpose.
struct Factor {
  const Matrix& matrix;
  bool flipped;

  Index rows() const { return flipped ? matrix.cols() : matrix.rows(); }
  Index cols() const { return flipped ? matrix.rows() : matrix.cols(); }
  Factor transposed() const { return {matrix, !flipped}; }
  Matrix written_out() const { return flipped ? transpose(matrix) : matrix; }
  Panel panel() const {
    if (matrix.is_vector()) return {matrix.cells(), rows(), cols(), cols()};
    return flipped ? Panel::of(matrix).transposed() : Panel::of(matrix);
  }
};

bool is_diagonal(const Matrix& sparse) {
  if (sparse.rows() != sparse.cols() || sparse.stored_cells() > sparse.rows()) return false;
  for (Index r = 0; r < sparse.rows(); ++r)
    if (const SparseRow row = sparse.csr().row(r); row.size > 1 || (row.size == 1 && row.columns[0] != r)) return false;
  return true;
}

Matrix skipping_zeros(const Factor& a, const Factor& b) {
  if (a.matrix.is_dense() && is_diagonal(b.matrix))
    return cellwise(CellOp::Multiply, a.written_out(), aggregate(Aggregation::Sum, Margin::Cols, b.matrix));
  if (a.matrix.is_dense()) return transpose(skipping_zeros(b.transposed(), a.transposed()));
  return a.flipped ? sparse_cross_product(a.matrix, b.written_out()) : sparse_product(a.matrix, b.written_out());
}

// Puts NaN wherever a zero of `a` that was skipped would have met NaN or an infinity in `b`: those are the cells that
// met fewer such values than their column of `b` holds.
Matrix with_skipped_nans(Matrix result, const Factor& a, const Factor& b) {
  const Matrix special = cellwise(CellOp::IsNan, cellwise(CellOp::Multiply, b.written_out(), 0.0));
  const Matrix met = product(cellwise(CellOp::NotEqual, a.matrix, 0.0), special, {.left = a.flipped});
  std::array<Value, 3> choice = {cellwise(CellOp::Less, met, aggregate(Aggregation::Sum, Margin::Cols, special)),
                                 not_a_number, std::move(result)};
  return cellwise(CellOp::IfElse, choice);
}

// Against a dense factor with many rows or columns, SIMD over all cells beats skipping the zeros of a small matrix.
bool better_dense(const Matrix& x, const Matrix& other) {
  return x.is_sparse() && other.is_dense() && x.size() <= other.size() / 4 && 16 * x.stored_cells() > x.size();
}

Matrix sparse_product_of(const Factor& a, const Factor& b) {
  Matrix result = skipping_zeros(a, b);
  if (a.matrix.is_sparse() && !b.matrix.range().is_finite()) result = with_skipped_nans(std::move(result), a, b);
  if (b.matrix.is_sparse() && !a.matrix.range().is_finite())
    result = transpose(with_skipped_nans(transpose(result), b.transposed(), a.transposed()));
  return result;
}

// Finding the non-zeros pays if each cell is used many times.
bool is_better_sparse(const Matrix& x, Index uses) { return uses >= 256 && nonzeros_if_nearly_empty(x); }

}  // namespace

Matrix product(const Matrix& left, const Matrix& right, Transposed transposed) {
  if (better_dense(left, right)) return product(left.dense(), right, transposed);
  if (better_dense(right, left)) return product(left, right.dense(), transposed);
  const Factor a{left, transposed.left}, b{right, transposed.right};
  if (a.cols() != b.rows())
    throw Error("the shapes of the operands of '%*%' do not match: {} x {} and {} x {}", a.rows(), a.cols(), b.rows(),
                b.cols());
  check_dimensions(a.rows(), b.cols());
  if (left.is_sparse() || right.is_sparse()) return sparse_product_of(a, b);
  const bool sparse_left = is_better_sparse(left, b.cols()), sparse_right = is_better_sparse(right, a.rows());
  if (!sparse_left && !sparse_right) return dense_product(a.panel(), b.panel());
  return sparse_product_of({sparse_left ? left.sparse() : left, a.flipped},
                           {sparse_right ? right.sparse() : right, b.flipped});
}

}  // namespace hoplop::kernels
