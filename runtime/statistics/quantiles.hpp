#pragma once

#include <utility>

#include "runtime/statistics/bracket.hpp"

namespace hoplop::kernels {

// A column seen as its values in ascending order, each repeated by its weight. Ranks count from 1, and NaN is last.
// The statistics are defined here on three primitives, so that a column that lies on the ranks can supply its own.
class RankedValues {
 public:
  virtual ~RankedValues() = default;

  // The number of ranks.
  virtual double total() const = 0;
  // The values at some ranks, which are a dense column, as such a column.
  virtual Matrix at(const Matrix& ranks) const = 0;
  virtual Bracket bracket(double low, double high) const = 0;
  // The values at all ranks from `first` to `last`.
  virtual Matrix between(double first, double last) const;

  // These throw if there are no values, or if a probability is not between 0 and 1.
  double quantile(double probability) const;
  Matrix quantiles(const Matrix& probabilities) const;
  double inter_quartile_mean() const;
  // The values that are left when that share is cut from each end.
  Matrix inter_quantile(double probability) const;

 private:
  double rank_of(double probability) const;
  std::pair<double, double> pair_at(double rank, double other_rank) const;
};

class RankedColumn final : public RankedValues {
 public:
  // The weights are optional. Throws unless they are whole numbers, 0 or more.
  RankedColumn(const Matrix& x, const Matrix* weights) : column_(x, weights), total_(total_frequency(column_)) {}

  double total() const override { return total_; }
  Matrix at(const Matrix& ranks) const override;
  Bracket bracket(double low, double high) const override { return bracket_between(column_, low, high, false); }

 private:
  WeightedColumn column_;
  double total_;
};

}  // namespace hoplop::kernels
