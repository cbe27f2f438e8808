#pragma once

#include "hops/ops/op_def.hpp"

namespace hoplop::hops {

// The facts of `op` on scalars or matrices.
Facts cell_facts(CellOp op, Inputs in);

// An argument that is a number, or the text of one.
double spelled_number(const Args& args, std::size_t i);

// The operator that `outer` and `ppred` mean by this text.
std::optional<CellOp> cell_op_spelled(std::string_view text);

}  // namespace hoplop::hops
