#pragma once

#include "hops/fusion/roles.hpp"

namespace hoplop::hops {

// Hops that run as one operator. Most units are a single hop.
struct Unit {
  std::vector<HopId> members;  // In program order. A cheap hop may be a member of several units.
  std::vector<HopId> outputs;  // The members whose values leave the unit.
  std::vector<HopId> inputs;   // What the members read from outside.
};

// Cuts a DAG into units, in an order in which they can run. With `fuse`, hops that can share one pass over their
// data are put together, and a temporary is stored only where that is cheaper than computing it again.
std::vector<Unit> plan_units(const Dag& dag, bool fuse);

}  // namespace hoplop::hops
