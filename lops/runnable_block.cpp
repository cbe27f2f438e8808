#include "lops/runnable_block.hpp"

#include "lops/plan.hpp"

namespace hoplop::lops {
namespace {

// A loop over matrices of ever new shapes must neither plan each time nor search a long list.
Assumes assumptions_after(int plans_for_other_shapes, int all_plans) {
  if (all_plans >= 48) return Assumes::Formats;
  return plans_for_other_shapes < 4 ? Assumes::Shapes : Assumes::SizeClasses;
}

}  // namespace

struct RunnableBlock::CachedPlan {
  Plan plan;
  const CachedPlan* older;
};

RunnableBlock::RunnableBlock(hops::Block block) : block_(std::move(block)), plans_(block_.statements.size()) {}

RunnableBlock::~RunnableBlock() {
  for (const auto& newest : plans_)
    for (const CachedPlan* cached = newest; cached;) delete std::exchange(cached, cached->older);
}

const RunnableBlock::CachedPlan* RunnableBlock::add_plan(std::size_t begin, const Value* frame) const {
  const CachedPlan* newest = plans_[begin].load(std::memory_order_acquire);
  int alike = 0, all = 0;
  for (const CachedPlan* cached = newest; cached; cached = cached->older, ++all)
    alike += cached->plan.guards().hold_but_for_matrices(frame);
  auto* added = new CachedPlan{Plan(block_, begin, frame, assumptions_after(alike, all)), newest};
  while (!plans_[begin].compare_exchange_weak(added->older, added, std::memory_order_acq_rel)) {
  }
  return added;
}

void RunnableBlock::run(Value* frame) const {
  for (std::size_t next = 0, end = plans_.size(); next < end;) {
    const CachedPlan* cached = plans_[next].load(std::memory_order_acquire);
    while (cached && !cached->plan.guards().hold(frame)) cached = cached->older;
    if (!cached) cached = add_plan(next, frame);
    cached->plan.run(frame);
    next = cached->plan.end();
  }
}

}  // namespace hoplop::lops
