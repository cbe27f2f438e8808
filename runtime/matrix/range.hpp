#pragma once

#include <limits>

namespace hoplop {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

// Bounds on a set of cells. Kernels use them to prove that zeros stay zero and may be skipped.
struct Range {
  double min = infinity;  // Of the cells that are not NaN.
  double max = -infinity;
  bool has_nan = false;
  bool has_zero = false;

  bool is_finite() const { return !has_nan && min > -infinity && max < infinity; }

  void include(const Range& other) {
    if (other.min < min) min = other.min;
    if (other.max > max) max = other.max;
    has_nan |= other.has_nan;
    has_zero |= other.has_zero;
  }

  static Range of(double cell) {
    if (cell != cell) return {.has_nan = true};
    return {cell, cell, false, cell == 0};
  }
};

}  // namespace hoplop
