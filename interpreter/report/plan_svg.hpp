#pragma once

#include "interpreter/report/plan_graph.hpp"

namespace hoplop::report {

// What a run adds to the drawing of a group.
struct GroupCost {
  std::string note;  // "42%"
  bool is_hot = false;
};

// There is a cost for each group.
std::string plan_as_svg(const PlanGraph& graph, std::span<const GroupCost> costs);

}  // namespace hoplop::report
