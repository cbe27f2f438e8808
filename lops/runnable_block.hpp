#pragma once

#include <list>
#include <map>

#include "lops/plan.hpp"

namespace hoplop::lops {

// A block together with the plans made for it so far.
class RunnableBlock {
 public:
  explicit RunnableBlock(hops::Block block) : block_(std::move(block)) {}

  const hops::Block& block() const { return block_; }

  // A plan for the statements from `begin` on whose guards hold. Only one thread at a time may ask.
  // Throws an Error if the first statement reads a variable that is not set.
  const Plan& plan_for(std::size_t begin, const Value* frame) const;

 private:
  hops::Block block_;
  mutable std::map<std::size_t, std::list<Plan>> plans_;  // By their first statement, the newest first.
};

}  // namespace hoplop::lops
