#include "runtime/statistics/quantiles.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/base/error.hpp"
#include "runtime/matrix/sequence.hpp"
#include "runtime/sort/sort.hpp"

namespace hoplop::kernels {
namespace {

class SortedColumn {
 public:
  explicit SortedColumn(const WeightedColumn& column) {
    if (!column.weights()) {
      values_ = sorted_cells(column.values(), column.size());
      return;
    }
    const Buffer<Index> order = stable_order(keys_of(column.values(), column.size()).data(), column.size());
    values_ = Buffer<double>(column.size());
    last_ranks_ = Buffer<double>(column.size());
    parallel_for(column.size(), cells_per_task, [&](Extent part) {
      for (Index i = part.begin; i < part.end; ++i) {
        values_[i] = *column.values(order[i]);
        last_ranks_[i] = *column.weights(order[i]);
      }
    });
    std::partial_sum(last_ranks_.begin(), last_ranks_.end(), last_ranks_.begin());
  }

  double total() const { return last_ranks_.empty() ? static_cast<double>(values_.size()) : last_ranks_.end()[-1]; }
  double at(double rank) const {
    if (last_ranks_.empty()) return values_[static_cast<Index>(rank) - 1];
    return values_[std::lower_bound(last_ranks_.begin(), last_ranks_.end(), rank) - last_ranks_.begin()];
  }

 private:
  Buffer<double> values_;
  Buffer<double> last_ranks_;  // Empty if there are no weights.
};

Matrix column_of(const std::vector<double>& cells) {
  Matrix column = Matrix::uninitialized(std::ssize(cells), 1);
  std::copy(cells.begin(), cells.end(), column.mutable_cells());
  return column;
}

// One cell from each of `count` stretches, in order, so that a spilled column is read only once.
WeightedColumn sample_of(const WeightedColumn& column, Index count) {
  const Index stretch = column.size() / std::max<Index>(count, 1), longer = column.size() - count * stretch;
  const auto pick = [&](const double* cells) {
    Buffer<double> picked(count);
    for (Index i = 0; i < count; ++i)
      picked[i] = cells[i * stretch + i * longer / count + scattered_position(i, stretch)];
    return Matrix(count, 1, std::move(picked));
  };
  if (!column.weights()) return {pick(column.values()), nullptr};
  const Matrix weights = pick(column.weights());
  return {pick(column.values()), &weights};
}

// Bounds that very likely enclose the values from one share of the weight to another.
std::pair<double, double> guess_bounds(const WeightedColumn& column, double first_share, double last_share) {
  const double count = std::pow(static_cast<double>(column.size()), 2.0 / 3) / 2;
  const SortedColumn sample(sample_of(column, static_cast<Index>(count)));
  const double margin = (column.weights() ? 2.5 : 2) / std::sqrt(count);  // Four standard deviations.
  const double low = std::floor((first_share - margin) * sample.total());
  const double high = std::ceil((last_share + margin) * sample.total());
  return {low >= 1 ? std::fmin(sample.at(low), infinity) : -infinity,
          high >= 1 && high <= sample.total() ? std::fmin(sample.at(high), infinity) : infinity};
}

// Replaces ascending ranks by their values. One pass keeps only the cells that a sample suggests for those ranks;
// if it was wrong, or saves little, the column is sorted.
void select(const WeightedColumn& column, double total, std::span<double> ranks) {
  constexpr Index most_to_sort = 2048;
  if (column.size() > most_to_sort) {
    const auto [low, high] = guess_bounds(column, ranks.front() / total, ranks.back() / total);
    Bracket found = bracket_between(column, low, high, true);
    const double kept = found.at_low + found.inside + found.at_high;
    if (found.below < ranks.front() && ranks.back() <= found.below + kept &&
        2 * std::ssize(found.values) < column.size()) {
      found.values.insert(found.values.end(), {low, high});
      found.weights.insert(found.weights.end(), {found.at_low, found.at_high});
      for (double& rank : ranks) rank -= found.below;
      const Matrix weights = column_of(found.weights);
      return select({column_of(found.values), &weights}, kept, ranks);
    }
  }
  const SortedColumn sorted(column);
  for (double& rank : ranks) rank = sorted.at(rank);
}

}  // namespace

Matrix RankedColumn::at(const Matrix& ranks) const {
  constexpr Index most_to_select = 10;
  Matrix result = ranks;
  const std::span<double> cells(result.mutable_cells(), result.size());
  if (result.size() > most_to_select) {
    const SortedColumn sorted(column_);
    parallel_for(result.size(), grain_for(4), [&](Extent part) {
      for (double& cell : cells.subspan(part.begin, part.size())) cell = sorted.at(cell);
    });
    return result;
  }
  for (std::size_t i = 0, count = 0; i < cells.size(); i += count) {
    count = i + 1 < cells.size() && cells[i + 1] == cells[i] + 1 ? 2 : 1;  // Neighbours share their pass.
    select(column_, total_, cells.subspan(i, count));
  }
  return result;
}

double RankedValues::rank_of(double probability) const {
  if (total() == 0) throw Error("there are no values to take a quantile of");
  if (!(probability >= 0 && probability <= 1))
    throw Error("the probability of a quantile must be between 0 and 1, but it is {}", probability);
  return std::max(1.0, std::ceil(probability * total()));
}

std::pair<double, double> RankedValues::pair_at(double rank, double other_rank) const {
  const Matrix values = at(column_of({rank, other_rank}));
  return {values.at(0, 0), values.at(1, 0)};
}

double RankedValues::quantile(double probability) const {
  const double rank = rank_of(probability);
  const bool lies_between = std::fmod(total(), 2) == 0 && probability * total() == rank && rank < total();
  if (!lies_between) return at(Matrix::filled(1, 1, rank)).at(0, 0);
  const auto [left, right] = pair_at(rank, rank + 1);
  return std::midpoint(left, right);
}

Matrix RankedValues::quantiles(const Matrix& probabilities) const {
  Matrix ranks = Matrix::uninitialized(probabilities.size(), 1);
  const Matrix wanted = probabilities.dense();
  std::transform(wanted.buffer().begin(), wanted.buffer().end(), ranks.mutable_cells(),
                 [&](double probability) { return rank_of(probability); });
  return at(ranks);
}

double RankedValues::inter_quartile_mean() const {
  const double quarter = total() / 4;
  const auto [low, high] = pair_at(std::floor(quarter) + 1, rank_of(0.75));
  if (!(low < high)) return high;
  const Bracket middle = bracket(low, high);
  const double up_to_low = middle.below + middle.at_low;
  const double ends = (up_to_low - quarter) * low + (3 * quarter - up_to_low - middle.inside) * high;
  return (middle.inside_sum + ends) / (2 * quarter);
}

Matrix RankedValues::inter_quantile(double probability) const {
  const double first = probability == 0 ? 1 : rank_of(probability) + 1, last = rank_of(1 - probability);
  if (first > last) return Matrix::uninitialized(0, 1);
  return between(first, last);
}

Matrix RankedValues::between(double first, double last) const {
  return at(Sequence::between(first, last, 1)->to_column());
}

}  // namespace hoplop::kernels
