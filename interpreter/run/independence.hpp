#pragma once

#include "interpreter/program/parfor_plan.hpp"
#include "interpreter/run/operands.hpp"

namespace hoplop {

// Whether no iteration can write a cell of the variable that another reads or writes. `frame` is that at the start
// of the loop. Unless all accesses use the loop's variable itself for their rows or their columns, this evaluates
// their formulas for every iteration, so the indexes need not be linear.
bool has_disjoint_accesses(const ParforPlan& plan, const SharedVariable& variable, const LoopRange& range,
                           const Value* frame);

}  // namespace hoplop
