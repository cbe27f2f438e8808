#include "runtime/product/sparse_product.hpp"

#include <algorithm>

#include <vector>

#include "runtime/base/parallel.hpp"
#include "runtime/product/dense_product.hpp"
#include "runtime/product/sparse_panels.hpp"
#include "runtime/reorganize/transpose.hpp"
#include "runtime/sort/sort.hpp"

namespace hoplop::kernels {
namespace {

Index per_row(const Matrix& x) { return x.stored_cells() / std::max<Index>(x.rows(), 1) + 1; }

// Calls `add(column, term)` for each term of row r of a %*% b.
template <class Add>
void for_each_term(const Csr& a, const Csr& b, Index r, const Add& add) {
  const SparseRow left = a.row(r);
  for (Index i = 0; i < left.size; ++i) {
    const SparseRow right = b.row(left.columns[i]);
    for (Index j = 0; j < right.size; ++j) add(right.columns[j], left.values[i] * right.values[j]);
  }
}

double count_terms(const Csr& a, const Csr& b) {
  const auto count = [&](Extent part) {
    Index terms = 0;
    for (Index i = part.begin; i < part.end; ++i) terms += b.row(a.columns[i]).size;
    return static_cast<double>(terms);
  };
  return parallel_reduce({0, a.nonzeros()}, cells_per_task, count, [](double& total, double more) { total += more; });
}

// Sums the terms of one row at a time in a dense row that is never cleared (Gustavson's method).
class RowAccumulator {
 public:
  // Calls `add(column, term, first)`, where `first` tells that the column is new in this row.
  template <class Add>
  void scan(const Matrix& a, const Matrix& b, Index r, const Add& add) {
    const Index row_stamp = ++stamp_;
    for_each_term(a.csr(), b.csr(), r,
                  [&](Column c, double term) { add(c, term, std::exchange(last_seen_[c], row_stamp) != row_stamp); });
  }

  static RowAccumulator& of_this_thread(Index cols) {
    static thread_local RowAccumulator instance;
    if (instance.sums.size() < cols) {
      instance.last_seen_ = Buffer<Index>::zeros(cols);
      instance.sums = Buffer<double>::zeros(cols);
    }
    return instance;
  }

  Buffer<double> sums;

 private:
  Buffer<Index> last_seen_;
  Index stamp_ = 0;
};

Matrix sparse_result(const Matrix& a, const Matrix& b, Index terms_per_row) {
  const auto count = [&](Index r) {
    Index size = 0;
    RowAccumulator::of_this_thread(b.cols()).scan(a, b, r, [&](Column, double, bool first) { size += first; });
    return size;
  };
  const auto fill = [&](Index r, Column* columns, double* values) {
    RowAccumulator& row = RowAccumulator::of_this_thread(b.cols());
    Column* end = columns;
    row.scan(a, b, r, [&](Column c, double term, bool first) {
      row.sums[c] = first ? term : row.sums[c] + term;
      if (first) *end++ = c;
    });
    if (a.csr().row(r).size > 1) sort_columns(columns, end - columns);
    std::transform(columns, end, values, [&](Column c) { return row.sums[c]; });
  };
  Csr csr = Csr::build(a.rows(), 4 * terms_per_row, count, fill);
  csr.drop_zeros();
  return {a.rows(), b.cols(), std::move(csr)};
}

Matrix both_sparse(const Matrix& a, const Matrix& b) {
  const double terms = count_terms(a.csr(), b.csr());
  const auto terms_per_row = static_cast<Index>(terms) / std::max<Index>(a.rows(), 1) + 1;
  if (Matrix::prefers_sparse(a.rows(), b.cols(), terms)) return sparse_result(a, b, terms_per_row);
  Matrix result = Matrix::dense_zeros(a.rows(), b.cols());
  double* out = result.mutable_cells();
  parallel_for(a.rows(), grain_for(terms_per_row), [&](Extent rows) {
    for (Index r = rows.begin; r < rows.end; ++r)
      for_each_term(a.csr(), b.csr(), r, [row = out + r * b.cols()](Column c, double term) { row[c] += term; });
  });
  return result.in_best_format();
}

void add_outer_products(const Csr& a, const Csr& b, Extent rows, bool upper_only, double* out, Index cols) {
  for (Index r = rows.begin; r < rows.end; ++r) {
    const SparseRow left = a.row(r), right = b.row(r);
    for (Index i = 0; i < left.size; ++i) {
      double* to = out + left.columns[i] * cols;
      for (Index j = upper_only ? i : 0; j < right.size; ++j) to[right.columns[j]] += left.values[i] * right.values[j];
    }
  }
}

}  // namespace

Matrix sparse_product(const Matrix& a, const Matrix& b) {
  if (b.is_sparse()) return both_sparse(a, b);
  Matrix result = Matrix::uninitialized(a.rows(), b.cols());
  double* out = result.mutable_cells();
  parallel_for(a.rows(), grain_for(per_row(a) * (1 + b.cols() / 4)),
               [&](Extent rows) { multiply_sparse(a.csr(), rows, Panel::of(b), out + rows.begin * b.cols()); });
  return result;
}

void sample_sparse_product(const Csr& pattern, Extent rows, const Matrix& a, const Matrix& b, double* out) {
  double* sums = RowAccumulator::of_this_thread(b.cols()).sums.data();
  for (Index r = rows.begin; r < rows.end; ++r) {
    const std::span wanted(&pattern.columns[pattern.starts[r]], &pattern.columns[pattern.starts[r + 1]]);
    if (wanted.empty()) continue;
    for (const Column c : wanted) sums[c] = 0;
    for_each_term(a.csr(), b.csr(), r, [sums](Column c, double term) { sums[c] += term; });
    std::ranges::transform(wanted, out + pattern.starts[r], [sums](Column c) { return sums[c]; });
  }
}

Matrix sparse_cross_product(const Matrix& a, const Matrix& b) {
  // Each task sums into a result of its own, which pays only if it has several terms for each cell.
  const double cells = static_cast<double>(a.cols()) * static_cast<double>(b.cols());
  const Index terms_per_row = per_row(a) * per_row(b);
  const auto grain = static_cast<Index>((4 * cells + 4 * cells_per_task) / static_cast<double>(terms_per_row)) + 1;
  if (b.is_sparse() && cells > static_cast<double>(terms_per_row) * static_cast<double>(a.rows()))
    return both_sparse(transpose(a).sparse(), b);
  const bool symmetric = b.is_sparse() && &a.csr() == &b.csr();
  const auto partial = [&](Extent rows) {
    Matrix sum = Matrix::dense_zeros(a.cols(), b.cols());
    if (b.is_sparse())
      add_outer_products(a.csr(), b.csr(), rows, symmetric, sum.mutable_cells(), b.cols());
    else
      add_sparse_cross_product(a.csr(), rows, Panel::of(b).part(rows, {0, b.cols()}), sum.mutable_cells());
    return sum;
  };

  Matrix result = parallel_reduce({0, a.rows()}, balanced_grain(a.rows(), grain / 2 + 1), partial, add_into);
  if (symmetric) mirror_upper_triangle(result);
  return b.is_sparse() ? result.in_best_format() : result;
}

}  // namespace hoplop::kernels
