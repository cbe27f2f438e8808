#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <vector>

#include "hops/block.hpp"

namespace hoplop {

// One node of the formulas for the indexes in a parfor's body. For a given iteration each yields an interval.
struct IndexFormula {
  using Id = std::int32_t;
  // Every plan starts with these two nodes.
  static constexpr Id anything = 0;
  static constexpr Id iteration = 1;

  enum class Is : std::uint8_t {
    Anything,
    Iteration,
    Constant,
    // Of `slot`, as it is before the loop.
    Variable,
    Rows,
    Cols,
    Length,
    Cell,  // At row `a` and column `b`.
    // Of `a` and `b`.
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    Min,
    Max,
    Between,  // In either order.
    Range,    // From `a` up to `b`.
    // Of `a`.
    Truncate,
    Floor,
    Ceil,
  };

  Is is = Is::Anything;
  Id a = anything;
  Id b = anything;
  hops::Slot slot = hops::no_slot;
  double constant = 0;

  auto operator<=>(const IndexFormula&) const = default;  // NOLINT(modernize-use-nullptr): the 0 is implicit.
};

// A read or write of part of a variable.
struct Access {
  std::array<IndexFormula::Id, 2> span;  // The rows and the columns that it may touch.
  bool writes = false;

  auto operator<=>(const Access&) const = default;  // NOLINT(modernize-use-nullptr): the 0 is implicit.
};

// A variable that a parfor's body sets, and whose value is needed in a later iteration or after the loop.
struct SharedVariable {
  enum class Update : std::uint8_t {
    Indexed,      // Only by R[...] = v.
    Accumulated,  // Only by S += v, and never read otherwise.
    Whole,
  };

  hops::Slot slot = hops::no_slot;
  Update update = Update::Whole;
  bool carried = false;           // An iteration may see, or pass on, the value that it starts with.
  bool read_after_write = false;  // An iteration may read a part after it has written one.
  Location first_write = Location::Unknown;
  std::vector<Access> accesses;  // For Indexed; reading the whole variable is an access too.
};

// What is known about a parfor before it runs. Whether its iterations are independent is settled when it starts,
// as that depends on which variables are set and on their values.
struct ParforPlan {
  bool checked = true;
  int most_workers = 0;            // 0 for no limit.
  std::vector<hops::Slot> inputs;  // The variables that the body may read before it sets them.
  std::vector<SharedVariable> shared;
  std::vector<IndexFormula> formulas;  // Operands come before their uses.
  mutable std::atomic_flag told_serial;
  // Only the main thread of a driver touches these.
  mutable double last_seconds = infinity;  // That the last run took, or would have taken, in one process.
  mutable std::optional<bool> ranks_have_code;
};

}  // namespace hoplop
