#pragma once

#include <atomic>
#include <memory>

#include "hops/block.hpp"

namespace hoplop::lops {

// A block together with the plans made for it so far. Several threads may run it at once, each on its own frame.
class RunnableBlock {
 public:
  explicit RunnableBlock(hops::Block block);
  RunnableBlock(const RunnableBlock&) = delete;
  ~RunnableBlock();

  const hops::Block& block() const { return block_; }

  // Throws an Error with the location of the term at fault, which includes reading a variable that is not set.
  void run(Value* frame) const;

 private:
  struct CachedPlan;

  const CachedPlan* add_plan(std::size_t begin, const Value* frame) const;

  hops::Block block_;
  // For each statement, the newest of the plans that start there.
  mutable std::vector<std::atomic<const CachedPlan*>> plans_;
};

}  // namespace hoplop::lops
