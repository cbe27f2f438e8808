#include "runtime/cell/tally.hpp"

#include <algorithm>

namespace hoplop {
namespace {

double result_of_no_cells(Aggregation how) {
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

}  // namespace

double Tally::result(Aggregation how, Margin margin) const {
  if (count == 0) return margin == Margin::All ? result_of_no_cells(how) : 0;
  if (is_spread(how)) {
    if (!std::isfinite(value)) return not_a_number;
    const double variance = count == 1 ? 0 : std::max(detail, 0.0) / (count - 1);
    return how == Aggregation::Variance ? variance : std::sqrt(variance);
  }
  if (how == Aggregation::Product && std::isnan(value) && detail == 0) return 0;  // A zero beats an overflow.
  if (how != Aggregation::Sum && how != Aggregation::Mean) return value;
  // Beside an infinite sum the correction is NaN, and must not spoil it.
  const double sum = std::isfinite(value) ? value + detail : value;
  return how == Aggregation::Sum ? sum : sum / count;
}

}  // namespace hoplop
