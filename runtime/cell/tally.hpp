#pragma once

#include <algorithm>
#include <cmath>

#include "runtime/cell/aggregate.hpp"

namespace hoplop {

// `error` gathers what rounding takes from `sum`.
inline void add_compensated(double& sum, double& error, double term) {
  const double next = sum + term, taken = next - sum;
  error += (sum - (next - taken)) + (term - taken);
  sum = next;
}

// Beside an infinite sum the error is NaN, and must not spoil it.
inline double corrected(double sum, double error) { return std::isfinite(sum) ? sum + error : sum; }

constexpr bool adds_up(Aggregation how) { return how == Aggregation::Sum || how == Aggregation::Mean; }
constexpr bool is_spread(Aggregation how) { return how == Aggregation::Variance || how == Aggregation::Deviation; }

// An aggregate over some of the cells, which can be merged with that over others: across lanes, threads or ranks.
struct Tally {
  double count = 0;
  double value = 0;  // The sum, extreme or product; for a variance, the mean.
  // What rounding took from the sum; the squared deviations; or for a product, NaN if a cell is not finite.
  double detail = 0;

  static Tally of(double cell) { return {1, cell, cell * 0}; }
  static Tally repeating(Aggregation how, double cell, double count) {
    return {count, adds_up(how) ? cell * count : how == Aggregation::Product ? std::pow(cell, count) : cell, cell * 0};
  }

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

  // The same as merging one cell into a sum, without a branch.
  void add_to_sum(double cell) {
    add_compensated(value, detail, cell);
    ++count;
  }

  double result(Aggregation how, Margin margin) const {
    if (count == 0) return margin == Margin::All ? result_of_no_cells(how) : 0;
    if (is_spread(how)) {
      if (!std::isfinite(value)) return not_a_number;
      const double variance = count == 1 ? 0 : std::max(detail, 0.0) / (count - 1);
      return how == Aggregation::Variance ? variance : std::sqrt(variance);
    }
    if (how == Aggregation::Product && std::isnan(value) && detail == 0) return 0;  // A zero beats an overflow.
    if (!adds_up(how)) return value;
    const double sum = corrected(value, detail);
    return how == Aggregation::Sum ? sum : sum / count;
  }

 private:
  static double result_of_no_cells(Aggregation how) {
    switch (how) {
      case Aggregation::Sum:
        return 0;
      case Aggregation::Product:
        return 1;
      case Aggregation::Min:
        return infinity;
      case Aggregation::Max:
        return -infinity;
      default:
        return not_a_number;
    }
  }

  void merge_sum(const Tally& more) {
    add_compensated(value, detail, more.value);
    detail += more.detail;
  }

  void merge_spread(const Tally& more) {
    const double gap = more.value - value, share = more.count / (count + more.count);
    detail += more.detail + gap * gap * count * share;
    value += gap * share;
  }
};

}  // namespace hoplop
