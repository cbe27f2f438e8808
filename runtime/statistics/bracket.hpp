#pragma once

#include <vector>

#include "runtime/statistics/weighted_column.hpp"

// The passes over a column from which order statistics are made without sorting it.
namespace hoplop::kernels {

// How the weight of a column lies around two bounds. NaN is above both. Brackets of parts of a column merge.
struct Bracket {
  double below = 0;
  double at_low = 0;
  double inside = 0;
  double at_high = 0;     // 0 if the bounds are equal.
  double inside_sum = 0;  // Of weight times value.
  // The cells strictly inside, if they were asked for.
  std::vector<double> values, weights;

  void merge(const Bracket& other);
};

Bracket bracket_between(const WeightedColumn& column, double low, double high, bool collect);

// The sum of the weights. Throws unless they are whole numbers, 0 or more. `first_row` is the place of
// the column in a longer one, for that message.
double total_frequency(const WeightedColumn& column, Index first_row = 0);

}  // namespace hoplop::kernels
