#pragma once

#include "hops/dag.hpp"

namespace hoplop::hops {

// Moves the loop-invariant work that is worth keeping out of `body`, into a DAG that is run once for the loop.
// Its write to slot k is what the body reads as hoisted value k. It is empty if nothing is worth it.
Dag hoist_invariants(Dag& body);

}  // namespace hoplop::hops
