#pragma once

#include <cstdint>

namespace hoplop {

// Sizes, positions and offsets. Positions count from 0 everywhere below the operator table.
using Index = std::int64_t;

// The positions from `begin` up to, but not including, `end`.
struct Extent {
  Index begin = 0;
  Index end = 0;

  Index size() const { return end - begin; }
  bool operator==(const Extent&) const = default;
};

constexpr Index ceil_div(Index count, Index divisor) { return (count + divisor - 1) / divisor; }
constexpr Index round_up(Index count, Index multiple) { return ceil_div(count, multiple) * multiple; }

}  // namespace hoplop
