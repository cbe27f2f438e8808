#include "runtime/statistics/grouped.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "runtime/base/error.hpp"
#include "runtime/base/partition.hpp"
#include "runtime/cell/primitives.hpp"
#include "runtime/cell/tally.hpp"
#include "runtime/matrix/triples.hpp"
#include "runtime/statistics/scan.hpp"
#include "runtime/statistics/weighted_column.hpp"
#include "runtime/value/value.hpp"

namespace hoplop::kernels {
namespace {

// An accumulator takes in `add(value, weight)` and `merge(other)`.

struct Total {
  static constexpr Aggregation across_ranks = Aggregation::Sum;
  double sum = 0, error = 0;

  void add(double value, double weight) { add_compensated(sum, error, value * weight); }
  void merge(const Total& other) {
    add(other.sum, 1);
    error += other.error;
  }
  double result() const { return corrected(sum, error); }
};

template <Aggregation which>
struct Extreme {
  static constexpr Aggregation across_ranks = which;
  double best = which == Aggregation::Min ? infinity : -infinity;

  void add(double value, double /*unused*/) {
    best = value != value ? value : which == Aggregation::Min ? std::min(best, value) : std::max(best, value);
  }
  void merge(const Extreme& other) { add(other.best, 1); }
  double result() const { return best; }
};

struct Itself {
  double operator()(double value, Index /*unused*/) const { return value; }
};

// The group of a label that is 1 or more, or -1 if that is beyond the last.
Index group_of(double label, Index groups) {
  const double nudged = label + 0x1p-53;
  return nudged < static_cast<double>(groups + 1) ? static_cast<Index>(nudged) - 1 : -1;
}

// Some rows, and the groups that they may belong to.
struct Members {
  Extent positions;
  const Index* rows;  // By position; null if the positions are the rows.
  Extent groups;

  Index row(Index position) const { return rows ? rows[position] : position; }
};

// The accumulators of some groups, into which each cell's `term(value, place in the result)` is fed.
template <class Accumulator, class Term>
class Partial {
 public:
  Partial(const Matrix& x, const WeightedColumn& labels, Members members, const Term& term, bool with_sizes)
      : groups_(members.groups), cols_(x.cols()) {
    const Index count = groups_.size() * cols_;
    sizes_ = Buffer<double>::zeros(with_sizes || x.is_sparse() ? groups_.size() : 0);
    if constexpr (std::is_same_v<Accumulator, Total> && std::is_same_v<Term, Itself>) {
      if (x.is_dense() && cols_ >= 4 && !labels.weights()) {
        add_with_simd(x, labels, members);
        return;
      }
    }
    cells_ = Buffer<Accumulator>(count);
    std::fill_n(cells_.data(), count, Accumulator{});
    if (x.is_sparse())
      add_sparse(x.csr(), labels, members, term);
    else
      add_dense(x.cells(), labels, members, term);
  }

  void merge(const Partial& more) {
    for (Index run = 0; run < runs_.size(); run += 2 * run_length())
      for (Index i = run; i < run + cols_; ++i) {
        Total total{runs_[i], runs_[i + run_length()]};
        total.merge({more.runs_[i], more.runs_[i + run_length()]});
        runs_[i] = total.sum;
        runs_[i + run_length()] = total.error;
      }
    for (Index i = 0; i < cells_.size(); ++i) cells_[i].merge(more.cells_[i]);
    for (Index i = 0; i < sizes_.size(); ++i) sizes_[i] += more.sizes_[i];
    for (Index i = 0; i < stored_weights_.size(); ++i) stored_weights_[i] += more.stored_weights_[i];
  }

  // Writes these groups' part of the whole result.
  void finish(const Term& term, double* values, double* sizes) {
    const Index first = groups_.begin * cols_;
    for (Index group = 0, i = 0; group < groups_.size() && !stored_weights_.empty(); ++group) {
      for (Index c = 0; c < cols_; ++c, ++i) {
        const double weight_of_zeros = sizes_[group] - stored_weights_[i];
        if (weight_of_zeros != 0) cells_[i].add(term(0, first + i), weight_of_zeros);
      }
    }
    std::transform(cells_.begin(), cells_.end(), values + first, [](const Accumulator& cell) { return cell.result(); });
    for (Index run = 0, to = first; run < runs_.size(); run += 2 * run_length(), to += cols_)
      finish_sums(&runs_[run], &runs_[run + run_length()], cols_, values + to);
    std::copy(sizes_.begin(), sizes_.end(), sizes + groups_.begin);
  }

 private:
  Index run_length() const { return round_up(cols_, sum_padding); }

  // Adds each error to its sum, unless it is the NaN that stands beside an infinite one.
  static void finish_sums(const double* sums, double* errors, Index count, double* out) {
    const std::array<double, 2> nan_and_zero = {not_a_number, 0};
    const Panel cleaning[] = {{errors}, {nan_and_zero.data()}, {&nan_and_zero[1]}}, adding[] = {{sums}, {errors}};
    cell_kernel(CellOp::Replace, 0b110)(cleaning, 1, count, errors, 0);
    cell_kernel(CellOp::Add, 0)(adding, 1, count, out, 0);
  }

  // Calls `add(row, group among these, weight)`.
  template <class Add>
  void for_each_member(const WeightedColumn& labels, Members members, const Add& add) {
    const double *label = labels.values(), *weights = labels.weights();
    double* sizes = sizes_.empty() ? nullptr : sizes_.data();
    for (Index i = members.positions.begin; i < members.positions.end; ++i) {
      const Index r = members.row(i), group = group_of(label[r], members.groups.end) - members.groups.begin;
      if (group < 0) continue;
      const double weight = weights ? weights[r] : 1;
      if (sizes) sizes[group] += weight;
      add(r, group, weight);
    }
  }

  void add_dense(const double* x, const WeightedColumn& labels, Members members, const Term& term) {
    Accumulator* cells = cells_.data();
    const Index cols = cols_, first = groups_.begin * cols_, groups = groups_.size();
    if (cols != 1 || members.rows)
      return for_each_member(labels, members, [=](Index r, Index group, double weight) {
        for (Index c = 0, i = group * cols; c < cols; ++c, ++i) cells[i].add(term(x[r * cols + c], first + i), weight);
      });
    const auto add = [=](Index r, Index group, double weight) { cells[group].add(term(x[r], group), weight); };
    if (groups < cells_per_task) return for_each_member(labels, members, add);
    for_each_member(labels, members, [=, label = labels.values()](Index r, Index group, double weight) {
      constexpr Index ahead = 48;
      if (r + ahead < members.positions.end)
        __builtin_prefetch(cells + std::max<Index>(0, group_of(label[r + ahead], groups)));
      add(r, group, weight);
    });
  }

  void add_sparse(const Csr& x, const WeightedColumn& labels, Members members, const Term& term) {
    stored_weights_ = Buffer<double>::zeros(cells_.size());
    for_each_member(labels, members, [&](Index r, Index group, double weight) {
      const SparseRow row = x.row(r);
      for (Index k = 0; k < row.size; ++k) {
        const Index i = group * cols_ + row.columns[k];
        cells_[i].add(term(row.values[k], groups_.begin * cols_ + i), weight);
        stored_weights_[i] += weight;
      }
    });
  }

  void add_with_simd(const Matrix& x, const WeightedColumn& labels, Members members) {
    const Index cols = cols_, step = run_length();
    runs_ = Buffer<double>::zeros(2 * groups_.size() * step);
    std::array<RowAddition, 64> batch;
    std::size_t count = 0;
    for_each_member(labels, members,
                    [&, cells = x.cells(), first = runs_.data()](Index r, Index group, double /*unused*/) {
                      batch[count++] = {cells + r * cols, first + 2 * group * step, first + (2 * group + 1) * step};
                      if (count == batch.size()) add_rows({batch.data(), std::exchange(count, 0)}, cols);
                    });
    add_rows({batch.data(), count}, cols);
  }

  Extent groups_;
  Index cols_;
  Buffer<Accumulator> cells_;
  Buffer<double> runs_;   // Instead of `cells_` for sums by SIMD: for each group a run of sums, then one of errors.
  Buffer<double> sizes_;  // The weight of each group, if that is needed.
  Buffer<double> stored_weights_;  // Of a sparse matrix: the weight of the non-zeros that each cell has seen.
};

class Grouping {
 public:
  enum class Sizes : std::uint8_t { Wanted, Unwanted };

  // One value for each group and column, and the weight of each group.
  struct Folded {
    Matrix values, sizes;
  };

  Grouping(const Matrix& x, const Matrix& labels, const Matrix* weights, Index groups, const CombineRanks* combine)
      : x_(x), labels_(labels, weights), groups_(groups), combine_(combine) {}

  template <class Accumulator, class Term>
  Folded fold(const Term& term, Sizes sizes = Sizes::Wanted) const {
    using Part = Partial<Accumulator, Term>;
    Folded folded{Matrix::uninitialized(groups_, x_.cols()), Matrix::uninitialized(groups_, 1)};
    double *to_values = folded.values.mutable_cells(), *to_sizes = folded.sizes.mutable_cells();
    const auto fold_members = [&](Members members) { return Part(x_, labels_, members, term, sizes == Sizes::Wanted); };
    if (x_.cols() >= 32 && groups_ >= 8 && folded.values.size() > cells_per_task) {
      for_each_band_of_groups([&](Members members) { fold_members(members).finish(term, to_values, to_sizes); });
    } else {
      parallel_reduce(
          {0, x_.rows()}, rows_per_task(),
          [&](Extent rows) {
            return fold_members({rows, nullptr, {0, groups_}});
          },
          [](Part& all, const Part& more) { all.merge(more); })
          .finish(term, to_values, to_sizes);
    }
    if (combine_) {
      (*combine_)(folded.values, Accumulator::across_ranks);
      if (sizes == Sizes::Wanted) (*combine_)(folded.sizes, Aggregation::Sum);
    }
    return folded;
  }

  // For a result that is sparse.
  Matrix sparse_sums() const {
    const Csr& csr = x_.csr();
    const auto read = [&](Extent items, Triple* to) {
      Index r = std::upper_bound(csr.starts.begin(), csr.starts.end(), items.begin) - csr.starts.begin() - 1, count = 0;
      for (Index i = items.begin; i < items.end; ++i) {
        while (csr.starts[r + 1] <= i) ++r;
        to[count] = {group_of(*labels_.values(r), groups_), csr.columns[i], csr.values[i]};
        count += to[count].row >= 0;
      }
      return count;
    };
    return from_triples(groups_, x_.cols(), {csr.nonzeros(), read}, Repeats::Sum);
  }

 private:
  // A task must be worth the accumulators that it makes and merges.
  Index rows_per_task() const {
    const Index per_row = 1 + x_.stored_cells() / (x_.rows() + 1), overhead = groups_ * x_.cols() / per_row;
    const Index least = std::max(2 * grain_for(per_row), std::clamp(x_.rows() / 16, 3 * overhead, 32 * overhead));
    return ceil_div(x_.rows(), static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(x_.rows() / least) | 1)));
  }

  // For a result that is too large for the cache: each task takes a few groups, and all of their rows.
  void for_each_band_of_groups(FunctionRef<void(Members)> visit) const {
    const Index height = ceil_div(2048, x_.cols()), bands = ceil_div(groups_, height);
    const auto band_of = [&](Index r) {
      const Index group = group_of(*labels_.values(r), groups_);
      return group < 0 ? bands : group / height;
    };
    Partition partition(x_.rows(), bands + 1, [&](Extent rows, Index* counts) {
      for (Index r = rows.begin; r < rows.end; ++r) ++counts[band_of(r)];
    });
    Buffer<Index> by_band(x_.rows());
    partition.scatter([&](Extent rows, Index* places) {
      for (Index r = rows.begin; r < rows.end; ++r) by_band[places[band_of(r)]++] = r;
    });
    parallel_each(bands, [&](Index band) {
      visit({partition.bucket(band), by_band.data(), {band * height, std::min(groups_, (band + 1) * height)}});
    });
  }

  const Matrix& x_;
  WeightedColumn labels_;
  Index groups_;
  const CombineRanks* combine_;
};

// Replaces each value by `finish(value, size of its group)`.
template <class Finish>
Matrix finish_groups(Grouping::Folded folded, const Finish& finish) {
  double* cell = folded.values.mutable_cells();
  for (const double size : folded.sizes.buffer())
    for (Index c = 0; c < folded.values.cols(); ++c, ++cell) *cell = finish(*cell, size);
  return std::move(folded.values);
}

Matrix group_means(const Grouping& grouping) {
  return finish_groups(grouping.fold<Total>(Itself{}),
                       [](double sum, double size) { return size != 0 ? sum / size : 0; });
}

Grouping::Folded central_sums(const Grouping& grouping, int order) {
  const Matrix means = group_means(grouping);
  return grouping.fold<Total>([order, mean = means.cells()](double value, Index place) {
    const double distance = value - mean[place];
    return distance * distance * (order == 2 ? 1 : order == 3 ? distance : distance * distance);
  });
}

Matrix compute(const Grouping& grouping, const GroupQuery& query) {
  const auto zero_if_empty = [](double value, double size) { return size != 0 ? value : 0; };
  switch (query.statistic) {
    case GroupStatistic::Sum:
      return grouping.fold<Total>(Itself{}, Grouping::Sizes::Unwanted).values;
    case GroupStatistic::Count:
      return finish_groups(grouping.fold<Total>(Itself{}), [](double /*unused*/, double size) { return size; });
    case GroupStatistic::Mean:
      return group_means(grouping);
    case GroupStatistic::Variance:
      return finish_groups(central_sums(grouping, 2),
                           [](double sum, double size) { return size == 0 || size == 1 ? 0 : sum / (size - 1); });
    case GroupStatistic::CentralMoment:
      return finish_groups(central_sums(grouping, query.order), [](double sum, double size) { return sum / size; });
    case GroupStatistic::Min:
      return finish_groups(grouping.fold<Extreme<Aggregation::Min>>(Itself{}), zero_if_empty);
    case GroupStatistic::Max:
      return finish_groups(grouping.fold<Extreme<Aggregation::Max>>(Itself{}), zero_if_empty);
  }
  throw std::logic_error("unknown group statistic");
}

}  // namespace

Matrix aggregate_groups(const Matrix& x, const Matrix& labels, const Matrix* weights, const GroupQuery& query,
                        const CombineRanks* combine) {
  const Range range = labels.range();
  if (range.has_nan || truncate_to_integer(range.min) < 1)
    throw Error("the groups of aggregate must be 1 or more, but one is {}", range.has_nan ? not_a_number : range.min);
  const Index groups = query.group_count.value_or(std::max<Index>(0, truncate_to_integer(range.max)));
  check_dimensions(groups, x.cols());
  const bool is_extreme = query.statistic == GroupStatistic::Min || query.statistic == GroupStatistic::Max;
  const Grouping grouping(x, labels, is_extreme ? nullptr : weights, groups, combine);
  if (query.statistic == GroupStatistic::Sum && x.is_sparse() && !weights && !combine &&
      Matrix::prefers_sparse(groups, x.cols(), static_cast<double>(x.nonzeros())))
    return grouping.sparse_sums();
  return compute(grouping, query);
}

}  // namespace hoplop::kernels
