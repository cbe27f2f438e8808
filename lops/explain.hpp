#pragma once

#include "hops/dag.hpp"
#include "lops/lowering.hpp"

namespace hoplop::lops {

struct PlanPart {
  const hops::Dag& dag;
  const LopList& list;
};

// Prints the plan of these statements, as far as the settings ask for it.
void explain_plan(const hops::Block& block, std::pair<std::size_t, std::size_t> statements, PlanPart once,
                  PlanPart body);

}  // namespace hoplop::lops
