#pragma once

#include <span>

#include "runtime/cell/cell_op.hpp"
#include "runtime/value/value.hpp"

namespace hoplop {

// `op` on scalars, with DML's rules for the type of the result. It may move from the operands.
Value apply_to_scalars(CellOp op, std::span<Value> operands);

// The kind that `op` gives for numbers of these kinds; for one operand, pass it twice. Not for IfElse.
Kind scalar_result_kind(CellOp op, Kind left, Kind right);

}  // namespace hoplop
