#pragma once

#include "interpreter/compile/program.hpp"
#include "interpreter/run/operands.hpp"

namespace hoplop {

// Each level takes some of the C++ stack.
constexpr int deepest_parfors = 500;

// Runs all iterations of the parfor that `start` opens, inside `outer_parfors` others. Gives false, and runs nothing,
// if the loop is checked and its iterations may depend on each other: it must then run as a `for`.
bool run_parfor(Program& program, const Function& function, const Step& start, const LoopRange& range, Value* frame,
                int outer_parfors);

}  // namespace hoplop
