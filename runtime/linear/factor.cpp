#include "runtime/linear/factor.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/base/parallel.hpp"
#include "runtime/cell/primitives.hpp"
#include "runtime/product/dense_product.hpp"
#include "runtime/reorganize/transpose.hpp"

namespace hoplop::kernels {
namespace {

// Halving stops at this many rows or columns.
constexpr Index narrowest = 8;

// A panel whose rows are runs of cells that may be written.
struct Block : Panel {
  explicit Block(const Panel& cells) : Panel(cells) {}
  explicit Block(Matrix& x) : Panel{x.mutable_cells(), x.rows(), x.cols(), x.cols()} {}

  double* row(Index r) const { return const_cast<double*>(Panel::row(r)); }
  Block part(Extent r, Extent c) const { return Block(Panel::part(r, c)); }
};

std::pair<Extent, Extent> halves(Extent all) {
  const Index middle = all.begin + round_up(all.size() / 2, narrowest);
  return {{all.begin, middle}, {middle, all.end}};
}

// The two steps of elimination, on a run of cells.
class RunKernels {
 public:
  void subtract_multiple(double* run, double factor, const double* other, Index count) const {
    const Panel operands[] = {{run}, {&factor}, {other}};
    subtract_(operands, 1, count, run, 0);
  }
  void divide(double* run, double divisor, Index count) const {
    const Panel operands[] = {{run}, {&divisor}};
    divide_(operands, 1, count, run, 0);
  }

 private:
  static constexpr unsigned second_is_number = 0b10;
  CellKernel subtract_ = cell_kernel(CellOp::SubtractProduct, second_is_number);
  CellKernel divide_ = cell_kernel(CellOp::Divide, second_is_number);
};

void subtract_product(const Block& from, const Panel& a, const Panel& b, bool upper_only = false) {
  Buffer<double> negated(b.rows * b.cols);
  cell_kernel(CellOp::Negate, 0)(&b, b.rows, b.cols, negated.data(), b.cols);
  gemm_on_threads(a, {negated.data(), b.rows, b.cols, b.cols}, from.row(0), from.row_step,
                  {.accumulate = true, .upper_only = upper_only});
}

void substitute_row_by_row(const Panel& triangle, Triangle kind, const Block& b) {
  const RunKernels runs;
  const auto nth = [&](Index i) { return kind == Triangle::Upper ? b.rows - 1 - i : i; };
  for (Index i = 0; i < b.rows; ++i) {
    const Index r = nth(i);
    for (Index k = 0; k < i; ++k) runs.subtract_multiple(b.row(r), triangle.at(r, nth(k)), b.row(nth(k)), b.cols);
    if (kind != Triangle::LowerWithOnes) runs.divide(b.row(r), triangle.at(r, r), b.cols);
  }
}

void substitute(const Panel& triangle, Triangle kind, const Block& b) {
  constexpr Index widest = 192;
  if (b.cols > widest) {
    const auto [left, right] = halves({0, b.cols});
    const auto solve = [&](Extent cols) { substitute(triangle, kind, b.part({0, b.rows}, cols)); };
    return parallel_invoke([&, cols = left] { solve(cols); }, [&, cols = right] { solve(cols); });
  }
  if (b.rows <= narrowest) return substitute_row_by_row(triangle, kind, b);
  auto [first, second] = halves({0, b.rows});
  if (kind == Triangle::Upper) std::swap(first, second);
  const Block solved = b.part(first, {0, b.cols}), rest = b.part(second, {0, b.cols});
  substitute(triangle.part(first, first), kind, solved);
  subtract_product(rest, triangle.part(second, first), solved);
  substitute(triangle.part(second, second), kind, rest);
}

class Elimination {
 public:
  explicit Elimination(Matrix& a) : a_(a), swaps_(a.rows()), columns_(narrowest * a.rows()) {}

  Buffer<Index> run() {
    eliminate({0, a_.cols});
    return swaps_;
  }

 private:
  void eliminate(Extent cols) {
    if (cols.size() <= narrowest) return eliminate_narrow(cols);
    const auto [left, right] = halves(cols);
    const Extent below{left.end, a_.rows};
    eliminate(left);
    substitute(a_.part(left, left), Triangle::LowerWithOnes, a_.part(left, right));
    subtract_product(a_.part(below, right), a_.part(below, left), a_.part(left, right));
    eliminate(right);
  }

  // Works on a transposed copy, in which each column is a run.
  void eliminate_narrow(Extent cols) {
    const RunKernels runs;
    const Block panel = a_.part({cols.begin, a_.rows}, cols);
    const auto column = [&](Index c) { return columns_.data() + c * panel.rows; };
    transpose_cells(panel.data, panel.rows, panel.cols, panel.row_step, column(0), panel.rows);
    for (Index k = 0; k < panel.cols; ++k) {
      const Index best = k + position_of_largest(column(k) + k, panel.rows - k), rest = panel.rows - k - 1;
      swaps_[cols.begin + k] = cols.begin + best;
      if (best != k) std::swap_ranges(a_.row(cols.begin + k), a_.row(cols.begin + k + 1), a_.row(cols.begin + best));
      for (Index c = 0; c < panel.cols; ++c) std::swap(column(c)[k], column(c)[best]);
      if (column(k)[k] != 0) runs.divide(column(k) + k + 1, column(k)[k], rest);
      for (Index c = k + 1; c < panel.cols; ++c)
        runs.subtract_multiple(column(c) + k + 1, column(c)[k], column(k) + k + 1, rest);
    }
    transpose_cells(column(0), panel.cols, panel.rows, panel.rows, panel.row(0), panel.row_step);
  }

  static Index position_of_largest(const double* cells, Index count) {
    Index best = 0;
    for (double largest = std::abs(cells[0]); const double& cell : std::span(cells, count))
      if (std::abs(cell) > largest) [[unlikely]] {
        largest = std::abs(cell);
        best = &cell - cells;
      }
    return best;
  }

  Block a_;
  Buffer<Index> swaps_;
  Buffer<double> columns_;
};

void take_root(const Block& a) {
  if (a.rows > narrowest) {
    const auto [first, second] = halves({0, a.rows});
    const Block beside = a.part(first, second);
    take_root(a.part(first, first));
    substitute(a.part(first, first).transposed(), Triangle::Lower, beside);
    subtract_product(a.part(second, second), beside.transposed(), beside, true);
    return take_root(a.part(second, second));
  }
  for (Index k = 0; k < a.rows; ++k) {
    double* row = a.row(k);
    row[k] = std::sqrt(row[k]);
    for (Index c = k + 1; c < a.cols; ++c) row[c] /= row[k];
    for (Index r = k + 1; r < a.rows; ++r)
      for (Index c = r; c < a.cols; ++c) a.row(r)[c] -= row[r] * row[c];
  }
}

}  // namespace

Buffer<Index> factor_lu(Matrix& a) { return Elimination(a).run(); }

void factor_cholesky(Matrix& a) { take_root(Block(a)); }

void solve_triangular(const Panel& triangle, Triangle kind, Matrix& b) { substitute(triangle, kind, Block(b)); }

void swap_rows(Matrix& x, const Buffer<Index>& swaps) {
  const Block rows(x);
  for (Index r = 0; r < swaps.size(); ++r)
    if (swaps[r] != r) std::swap_ranges(rows.row(r), rows.row(r + 1), rows.row(swaps[r]));
}

}  // namespace hoplop::kernels
