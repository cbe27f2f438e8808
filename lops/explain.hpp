#pragma once

#include "hops/dag.hpp"
#include "lops/lowering.hpp"

namespace hoplop::lops {

struct PlanPart {
  const hops::Dag& dag;
  const LopList& list;
};

// Prints the plan of these statements, as far as the settings ask for it, and records it if the run is profiled.
void explain_plan(const hops::Block& block, std::pair<std::size_t, std::size_t> statements, PlanPart once,
                  PlanPart body);

// It points into the plan and its function, and so holds only while they live.
struct PlanRecord {
  struct Part {
    std::span<const Lop> lops;
    std::span<const Value> constants;
  };

  Location first;  // Of its statements.
  Location last;
  Part once;  // Computes the loop invariants.
  Part body;
  std::vector<std::string_view> rules;
  const std::vector<std::string>* variable_names;
};

// In the order in which they were made. No thread may be at work.
std::span<const PlanRecord> recorded_plans();

}  // namespace hoplop::lops
