#pragma once

#include <optional>

#include "runtime/matrix/matrix.hpp"

namespace hoplop {

// The numbers that `seq` counts through.
struct Sequence {
  double first;
  double limit;
  double step;
  Index size;

  // Empty if the arguments make no sequence.
  static std::optional<Sequence> between(double from, double to, std::optional<double> step);

  Matrix to_column() const { return to_column({0, size}); }
  Matrix to_column(Extent part) const;
};

}  // namespace hoplop
