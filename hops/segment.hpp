#pragma once

#include "hops/dag.hpp"

namespace hoplop::hops {

// The statements of a block that one plan covers.
struct Segment {
  Dag dag;
  std::size_t end = 0;      // The first statement that is left for another plan.
  std::vector<Slot> read;   // The variables whose facts the DAG was built from.
  std::vector<Slot> spent;  // Those of them whose value is not needed afterwards.
};

// Builds the DAG of the statements from `begin` on, with the facts of the values in `frame`. It stops around a
// statement whose sizes depend on data, so that what follows is planned with the real ones.
// With `exact_sizes`, the plan will only ever see matrices of the present shapes.
Segment build_segment(const Block& block, std::size_t begin, const Value* frame, bool exact_sizes, bool optimize);

}  // namespace hoplop::hops
