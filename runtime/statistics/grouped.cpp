#include "runtime/statistics/grouped.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "runtime/base/error.hpp"
#include "runtime/base/parallel.hpp"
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

  void add(double value, double weight) {
    const double term = value * weight, next = sum + term, taken = next - sum;
    error += (sum - (next - taken)) + (term - taken);
    sum = next;
  }
  void merge(const Total& other) {
    add(other.sum, 1);
    error += other.error;
  }
  double result() const { return std::isfinite(sum) ? sum + error : sum; }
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

class Grouping {
 public:
  enum class Sizes : std::uint8_t { Wanted, Unwanted };

  // One value for each group and column, and the weight of each group.
  struct Folded {
    Matrix values, sizes;
  };

  Grouping(const Matrix& x, const Matrix& labels, const Matrix* weights, Index groups, const CombineRanks* combine)
      : x_(x), labels_(labels, weights), groups_(groups), combine_(combine) {}

  // Feeds each cell's `term(value, place)` to the accumulator at its place in the result.
  template <class Accumulator, class Term>
  Folded fold(const Term& term, Sizes sizes = Sizes::Wanted) const {
    const bool with_sizes = sizes == Sizes::Wanted || x_.is_sparse();
    const Index cols = x_.cols();
    Buffer<double> values(groups_ * cols);
    const auto merge = [](Partial<Accumulator>& all, const Partial<Accumulator>& more) {
      for (Index i = 0; i < all.cells.size(); ++i) all.cells[i].merge(more.cells[i]);
      for (Index i = 0; i < all.weights.size(); ++i) all.weights[i] += more.weights[i];
    };
    const Index per_row = 1 + x_.stored_cells() / (x_.rows() + 1);
    // A task must be worth the accumulators that it makes and merges.
    const Index overhead = groups_ * cols / per_row;
    const Index least = std::max(2 * grain_for(per_row), std::clamp(x_.rows() / 16, 3 * overhead, 32 * overhead));
    const auto tasks = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(x_.rows() / least) | 1));
    Partial<Accumulator> all = parallel_reduce(
        {0, x_.rows()}, ceil_div(x_.rows(), tasks),
        [&](Extent rows) { return fold_rows<Accumulator>(rows, term, with_sizes); }, merge);
    for (Index group = 0, place = 0; group < groups_; ++group) {
      for (Index c = 0; c < cols; ++c, ++place) {
        const double weight_of_zeros = x_.is_sparse() ? all.weights[group] - all.weights[groups_ + place] : 0;
        if (weight_of_zeros != 0) all.cells[place].add(term(0, place), weight_of_zeros);
        values[place] = all.cells[place].result();
      }
    }
    const Index size_count = with_sizes ? groups_ : 0;
    Folded folded{{groups_, cols, std::move(values)}, {size_count, 1, all.weights.slice({0, size_count})}};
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
  template <class Accumulator>
  struct Partial {
    Buffer<Accumulator> cells;
    Buffer<double> weights;  // Of each group; then, if `x` is sparse, of the non-zeros at each place.
  };

  template <class Accumulator, class Term>
  Partial<Accumulator> fold_rows(Extent rows, const Term& term, bool with_sizes) const {
    const Index cols = x_.cols(), groups = groups_;
    Partial<Accumulator> partial{Buffer<Accumulator>(groups * cols),
                                 Buffer<double>::zeros(groups * (with_sizes + (x_.is_sparse() ? cols : 0)))};
    std::fill(partial.cells.begin(), partial.cells.end(), Accumulator{});
    Accumulator* cells = partial.cells.data();
    double* sizes = partial.weights.data();
    const auto each_row = [=, labels = labels_.values(), weights = labels_.weights()](const auto& add_row) {
      for (Index r = rows.begin; r < rows.end; ++r) {
        const Index group = group_of(labels[r], groups);
        if (group < 0) continue;
        const double weight = weights ? weights[r] : 1;
        if (with_sizes) sizes[group] += weight;
        add_row(r, group * cols, weight);
      }
    };
    if constexpr (std::is_same_v<Accumulator, Total> && std::is_same_v<Term, Itself>) {
      if (x_.is_dense() && cols >= 4 && !labels_.weights()) {
        if (with_sizes) each_row([](auto... /*unused*/) {});
        add_whole_rows(rows, cells);
        return partial;
      }
    }
    if (x_.is_sparse()) {
      each_row([=, &csr = x_.csr()](Index r, Index first, double weight) {
        for (Index i = csr.starts[r]; i < csr.starts[r + 1]; ++i) {
          const Index place = first + csr.columns[i];
          cells[place].add(term(csr.values[i], place), weight);
          sizes[groups + place] += weight;
        }
      });
    } else if (cols == 1) {
      each_row(
          [=, x = x_.cells()](Index r, Index place, double weight) { cells[place].add(term(x[r], place), weight); });
    } else {
      each_row([=, x = x_.cells()](Index r, Index first, double weight) {
        for (Index c = 0; c < cols; ++c) cells[first + c].add(term(x[r * cols + c], first + c), weight);
      });
    }
    return partial;
  }

  // With SIMD along the rows.
  void add_whole_rows(Extent rows, Total* totals) const {
    constexpr Index batch = 256;
    const Index cols = x_.cols(), step = round_up(cols, sum_padding);
    auto sums = Buffer<double>::zeros(groups_ * step), errors = Buffer<double>::zeros(groups_ * step);
    for (Index first = rows.begin; first < rows.end; first += batch) {
      const Index count = std::min(batch, rows.end - first);
      Index places[batch];
      for (Index i = 0; i < count; ++i) places[i] = group_of(*labels_.values(first + i), groups_) * step;
      add_rows_at({x_.row(first), nullptr, count, cols, cols}, places, sums.data(), errors.data());
    }
    for (Index group = 0; group < groups_; ++group)
      for (Index i = group * step; i < group * step + cols; ++i) *totals++ = {sums[i], errors[i]};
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
