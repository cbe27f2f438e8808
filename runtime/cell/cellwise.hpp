#pragma once

#include <span>

#include "runtime/cell/cell_op.hpp"
#include "runtime/value/value.hpp"

namespace hoplop::kernels {

// `op` on numbers and matrices, at least one of them a matrix, under DML's rules of broadcasting.
// The result may take over the memory of an operand that has no other owner.
Matrix cellwise(CellOp op, std::span<Value> operands);
Matrix cellwise(CellOp op, Value x);
Matrix cellwise(CellOp op, Value x, Value y);

// The same by one call of the primitive, with no strips and no threads. Unset unless the operands fit, and are numbers
// and dense matrices of at most `most_cells`. Bit i of `spare` lets the result take over the memory of operand i.
Value cellwise_in_one_call(CellOp op, std::span<Value* const> operands, unsigned spare, Index most_cells);

// Cell (i, j) is `column[i] op row[j]`. `row`, or both, may also have the shape of the result.
Matrix outer(CellOp op, const Matrix& column, const Matrix& row);

}  // namespace hoplop::kernels
