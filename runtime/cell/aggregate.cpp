#include "runtime/cell/aggregate.hpp"

#include <algorithm>
#include <array>

#include "runtime/base/parallel.hpp"
#include "runtime/cell/reductions.hpp"
#include "runtime/strip/program.hpp"

namespace hoplop::kernels {
namespace {

std::vector<Tally> tally_dense(Aggregation how, Margin margin, const Matrix& x) {
  if (x.size() < cells_per_task) {
    ColumnTotals totals(how, margin == Margin::All ? 1 : x.cols());
    margin == Margin::All ? totals.add_all_cells(Panel::of(x)) : totals.add(Panel::of(x));
    return totals.tallies();
  }
  const strip::Program program{.inputs = 1,
                               .sinks = {{.is = strip::Sink::Is::Aggregate, .how = how, .margin = margin}}};
  Value input = x;
  return std::move(strip::run(program, {&input, 1}).value()[0].tallies);
}

void count_zeros(Aggregation how, Tally& tally, Index cells) {
  tally.merge(how, Tally::repeating(how, 0, static_cast<double>(cells) - tally.count));
}

std::vector<Tally> tally_sparse_columns(Aggregation how, const Matrix& x) {
  const Csr& csr = x.csr();
  const auto tally_part = [&](Extent part) {
    std::vector<Tally> tallies(x.cols());
    if (adds_up(how))
      for (Index i = part.begin; i < part.end; ++i) tallies[csr.columns[i]].add_to_sum(csr.values[i]);
    else
      for (Index i = part.begin; i < part.end; ++i) tallies[csr.columns[i]].merge(how, Tally::of(csr.values[i]));
    return tallies;
  };
  const auto merge = [&](std::vector<Tally>& total, const std::vector<Tally>& more) {
    for (Index c = 0; c < x.cols(); ++c) total[c].merge(how, more[c]);
  };
  const Index grain =
      balanced_grain(csr.nonzeros(), cells_per_task + 8 * x.cols() + std::min(32 * x.cols(), csr.nonzeros() / 4));
  std::vector<Tally> tallies = parallel_reduce({0, csr.nonzeros()}, grain, tally_part, merge);
  for (Tally& column : tallies) count_zeros(how, column, x.rows());
  return tallies;
}

double reduce_run(Aggregation how, const double* cells, Index count) {
  std::array<double, 8> result;  // A whole pack.
  reduce_rows(how, {cells, 1, count, count}, result.data());
  return result[0];
}

// So many columns make enough tasks by themselves, and their tallies need not all exist at once.
constexpr Index band_cols = 512;
Matrix aggregate_wide_columns(Aggregation how, const Matrix& x) {
  Matrix result = Matrix::uninitialized(1, x.cols());
  double* out = result.mutable_cells();
  parallel_each(ceil_div(x.cols(), band_cols), [&](Index band) {
    const Extent cols{band * band_cols, std::min(x.cols(), (band + 1) * band_cols)};
    ColumnTotals totals(how, cols.size());
    for (Index r = 0; r < x.rows(); r += 8) totals.add(Panel::of(x).part({r, std::min(x.rows(), r + 8)}, cols));
    totals.write_results(out + cols.begin);
  });
  return result;
}

// Among equal extremes the last column wins, be it stored or a zero.
double position_in_sparse_row(const SparseRow& row, Index cols, double sign) {
  Index last_zero = cols - 1;
  for (Index i = row.size - 1; i >= 0 && row.columns[i] == last_zero; --i) --last_zero;
  Index position = std::max<Index>(last_zero, 0);
  double best = last_zero >= 0 ? 0 : -infinity;
  for (Index i = 0; i < row.size; ++i) {
    if (!(sign * row.values[i] >= best)) continue;
    best = sign * row.values[i];
    position = row.columns[i];
  }
  return static_cast<double>(position + 1);
}

double aggregate_sparse_row(Aggregation how, const SparseRow& row, Index cols) {
  if (cols > 0 && (how == Aggregation::IndexOfMax || how == Aggregation::IndexOfMin))
    return position_in_sparse_row(row, cols, how == Aggregation::IndexOfMax ? 1 : -1);
  Tally tally;
  if (row.size >= 12 && !is_spread(how) && how != Aggregation::Product)
    tally = {static_cast<double>(row.size), reduce_run(adds_up(how) ? Aggregation::Sum : how, row.values, row.size)};
  else if (adds_up(how))
    for (Index i = 0; i < row.size; ++i) tally.add_to_sum(row.values[i]);
  else
    for (Index i = 0; i < row.size; ++i) tally.merge(how, Tally::of(row.values[i]));
  count_zeros(how, tally, cols);
  return tally.result(how, Margin::Rows);
}

Matrix aggregate_rows(Aggregation how, const Matrix& x) {
  Matrix result = Matrix::uninitialized(x.rows(), 1);
  double* out = result.mutable_cells();
  // Parts are small enough that a second pass over one, as a variance makes, finds it in the cache.
  const Index grain = round_up(grain_for(x.stored_cells() / std::max<Index>(x.rows(), 1) + 4), x.cols() < 96 ? 8 : 1);
  parallel_each(ceil_div(x.rows(), grain), [&](Index part) {
    const Extent rows{part * grain, std::min(x.rows(), (part + 1) * grain)};
    if (x.is_dense()) return reduce_rows(how, Panel::of(x).part(rows, {0, x.cols()}), out + rows.begin);
    for (Index r = rows.begin; r < rows.end; ++r) out[r] = aggregate_sparse_row(how, x.csr().row(r), x.cols());
  });
  return result;
}

}  // namespace

std::vector<Tally> tally(Aggregation how, Margin margin, const Matrix& x) {
  if (x.is_dense()) return tally_dense(how, margin, x);
  if (margin == Margin::Cols) return tally_sparse_columns(how, x);
  const Index stored = x.csr().nonzeros();
  std::vector<Tally> total = tally_dense(how, margin, Matrix(stored, 1, x.csr().values.slice({0, stored})));
  count_zeros(how, total[0], x.size());
  return total;
}

Matrix results_of(const std::vector<Tally>& tallies, Aggregation how, Margin margin) {
  Matrix row = Matrix::uninitialized(1, static_cast<Index>(tallies.size()));
  std::transform(tallies.begin(), tallies.end(), row.mutable_cells(),
                 [&](const Tally& tally) { return tally.result(how, margin); });
  return row;
}

double aggregate_all(Aggregation how, const Matrix& x) {
  if (x.is_dense() && x.size() > 0 && x.size() < cells_per_task) return reduce_run(how, x.cells(), x.size());
  return tally(how, Margin::All, x)[0].result(how, Margin::All);
}

Matrix aggregate(Aggregation how, Margin margin, const Matrix& x) {
  if (margin == Margin::Cols && x.is_dense() && x.cols() >= 64 * band_cols) return aggregate_wide_columns(how, x);
  return margin == Margin::Rows ? aggregate_rows(how, x) : results_of(tally(how, margin, x), how, margin);
}

}  // namespace hoplop::kernels
