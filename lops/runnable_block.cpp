#include "lops/runnable_block.hpp"

namespace hoplop::lops {
namespace {

// A loop over matrices of ever new shapes must neither plan each time nor search a long list.
Assumes assumptions_after(int plans_for_other_shapes, int all_plans) {
  if (all_plans >= 48) return Assumes::Formats;
  return plans_for_other_shapes < 4 ? Assumes::Shapes : Assumes::SizeClasses;
}

}  // namespace

const Plan& RunnableBlock::plan_for(std::size_t begin, const Value* frame) const {
  std::list<Plan>& plans = plans_[begin];
  int alike = 0;
  for (const Plan& plan : plans) {
    if (plan.guards().hold(frame)) return plan;
    alike += plan.guards().hold_but_for_matrices(frame);
  }
  return plans.emplace_front(block_, begin, frame, assumptions_after(alike, static_cast<int>(plans.size())));
}

}  // namespace hoplop::lops
