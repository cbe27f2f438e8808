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

// Folds the non-zeros into one `Total` for each column, with `add(total, cell)` and `merge(total, more)`.
template <class Total, class Add, class Merge>
Buffer<Total> fold_sparse_columns(const Matrix& x, const Add& add, const Merge& merge) {
  constexpr Index lead = 32;
  const Csr& csr = x.csr();
  const auto fold_part = [&](Extent part) {
    auto totals = Buffer<Total>::zeros(x.cols());
    for (Index i = part.begin; i < part.end; ++i) {
      __builtin_prefetch(&totals[csr.columns[std::min(i + lead, part.end - 1)]], 1);
      add(totals[csr.columns[i]], csr.values[i]);
    }
    return totals;
  };
  const auto merge_parts = [&](Buffer<Total>& totals, const Buffer<Total>& more) {
    parallel_for(x.cols(), grain_for(4), [&](Extent cols) {
      for (Index c = cols.begin; c < cols.end; ++c) merge(totals[c], more[c]);
    });
  };
  const Index grain =
      balanced_grain(csr.nonzeros(), cells_per_task + 4 * x.cols() + std::min(32 * x.cols(), csr.nonzeros() / 16));
  return parallel_reduce({0, csr.nonzeros()}, grain, fold_part, merge_parts);
}

// Sums need no counts, and so take less of the cache.
std::vector<Tally> sum_sparse_columns(const Matrix& x) {
  struct Sum {
    double value, error;
  };
  const auto add = [](Sum& sum, double cell) { add_compensated(sum.value, sum.error, cell); };
  const Buffer<Sum> sums = fold_sparse_columns<Sum>(x, add, [&](Sum& sum, const Sum& more) {
    add(sum, more.value);
    sum.error += more.error;
  });
  std::vector<Tally> tallies;
  tallies.reserve(x.cols());
  for (const Sum& sum : sums) tallies.push_back({static_cast<double>(x.rows()), sum.value, sum.error});
  return tallies;
}

std::vector<Tally> tally_sparse_columns(Aggregation how, const Matrix& x) {
  if (adds_up(how)) return sum_sparse_columns(x);
  const auto merge = [how](Tally& tally, const Tally& more) { tally.merge(how, more); };
  Buffer<Tally> tallies = fold_sparse_columns<Tally>(
      x, [&](Tally& tally, double cell) { merge(tally, Tally::of(cell)); }, merge);
  for (Tally& column : tallies) count_zeros(how, column, x.rows());
  return {tallies.begin(), tallies.end()};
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
