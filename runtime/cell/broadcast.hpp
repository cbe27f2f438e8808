#pragma once

#include <optional>
#include <span>

#include "runtime/cell/cell_op.hpp"
#include "runtime/value/value.hpp"

namespace hoplop {

struct Shape {
  Index rows = 0;
  Index cols = 0;
  bool is_number = false;  // A scalar, which fits anything; it counts as 1 x 1.

  static constexpr Shape number() { return {1, 1, true}; }
  static Shape of(const Value& x) { return x.is_matrix() ? Shape{x.matrix().rows(), x.matrix().cols()} : number(); }
  bool operator==(const Shape&) const = default;
};

// The shape of `op` on these operands; nothing if DML does not let them meet.
std::optional<Shape> broadcast_shape(CellOp op, std::span<const Shape> operands);

}  // namespace hoplop
