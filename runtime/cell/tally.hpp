#pragma once

#include <cmath>

#include "runtime/cell/aggregate.hpp"

namespace hoplop {

// An aggregate over some of the cells, which can be merged with that over others: across lanes, threads or ranks.
struct Tally {
  double count = 0;
  double value = 0;  // The sum, extreme or product; for a variance, the mean.
  // What rounding took from the sum; the squared deviations; or for a product, NaN if a cell is not finite.
  double detail = 0;

  // `count` cells that all hold `cell`, which for a sum or a product must be 0 unless there is just one.
  static Tally of(double cell, double count = 1) { return {count, cell, cell * 0}; }

  void merge(Aggregation how, const Tally& more) {
    if (more.count == 0) return;
    if (count == 0) {
      *this = more;
      return;
    }
    switch (how) {
      case Aggregation::Min:
        value = value < more.value || std::isnan(value) ? value : more.value;
        break;
      case Aggregation::Max:
        value = value > more.value || std::isnan(value) ? value : more.value;
        break;
      case Aggregation::Product:
        value *= more.value;
        detail += more.detail;
        break;
      case Aggregation::Variance:
      case Aggregation::Deviation:
        merge_spread(more);
        break;
      default:
        merge_sum(more);
    }
    count += more.count;
  }

  double result(Aggregation how, Margin margin) const;

 private:
  void merge_sum(const Tally& more) {
    const double sum = value + more.value, from_more = sum - value;
    detail += (value - (sum - from_more)) + (more.value - from_more) + more.detail;
    value = sum;
  }

  void merge_spread(const Tally& more) {
    const double gap = more.value - value, share = more.count / (count + more.count);
    detail += more.detail + gap * gap * count * share;
    value += gap * share;
  }
};

constexpr bool is_spread(Aggregation how) { return how == Aggregation::Variance || how == Aggregation::Deviation; }

}  // namespace hoplop
