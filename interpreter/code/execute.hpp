#pragma once

#include "interpreter/program/function.hpp"

namespace hoplop {

// Where the executor has handed back to the machine.
struct Handover {
  const Step* step;
  // If set, attention was wanted on this edge to `step`. Otherwise the block of `step` has run, and its exit has not.
  const Edge* edge;
};

// Runs the steps of one function from `start` on, for as long as they end in jumps, tests of numbers and the counting
// of loops. Throws an Error with the location of the term at fault.
Handover execute(const Function& function, const Edge& start, Value* frame, unsigned attends_to);

}  // namespace hoplop
