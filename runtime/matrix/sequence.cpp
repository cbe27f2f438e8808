#include "runtime/matrix/sequence.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/base/parallel.hpp"
#include "runtime/value/value.hpp"

namespace hoplop {

std::optional<Sequence> Sequence::between(double from, double to, std::optional<double> step) {
  const double by = step.value_or(1) == 1 && from > to ? -1 : step.value_or(1);
  if (!std::isfinite(from) || !std::isfinite(to) || !std::isfinite(by)) return std::nullopt;
  if (by == 0 || (by > 0 ? from > to : from < to)) return std::nullopt;
  return Sequence{from, to, by, truncate_to_integer(std::floor((to - from) / by + 1e-10) + 1)};
}

Matrix Sequence::to_column(Extent part) const {
  check_dimensions(part.size(), 1);
  Buffer<double> cells(part.size());
  parallel_for(part.size(), 2 * cells_per_task, [&](Extent some) {
    const double start = first, by = step;
    double* to = cells.data();
    Index i = some.begin;
    for (; i + 8 <= some.end; i += 8)  // In runs that the compiler turns into SIMD.
      for (int j = 0; j < 8; ++j) to[i + j] = start + (static_cast<double>(part.begin + i) + j) * by;
    for (; i < some.end; ++i) to[i] = start + static_cast<double>(part.begin + i) * by;
  });
  if (!cells.empty()) cells.end()[-1] = std::clamp(cells.end()[-1], std::min(first, limit), std::max(first, limit));
  return {part.size(), 1, std::move(cells)};
}

}  // namespace hoplop
