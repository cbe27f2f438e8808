#pragma once

#include <string>

#include "lops/explain.hpp"

namespace hoplop::report {

// One Graphviz graph, with a cluster for each plan and for each fused operator in it.
std::string plans_as_dot(std::span<const lops::PlanRecord> plans);

}  // namespace hoplop::report
