#pragma once

#include "interpreter/compile/program.hpp"
#include "interpreter/run/operands.hpp"

namespace hoplop {

// Each level takes some of the C++ stack.
constexpr int deepest_parfors = 500;

// One run of the parfor that `start` opens.
struct ParforRun {
  const Function* function;
  const Step* start;
  LoopRange range;
  Value* frame;
  int outer_parfors;
  bool may_pause;            // Between iterations, when the attention for a Checkpoint is wanted.
  std::vector<Extent> left;  // The iterations that a pause has left to run, counted from 0.
  double seconds_idle = 0;   // That the workers have waited for each other before it, on average.
};

// Runs all iterations, or those that are left. Gives false, and runs nothing, if the loop is checked and its
// iterations may depend on each other: it must then run as a `for`.
bool run_parfor(Program& program, ParforRun& run);

}  // namespace hoplop
