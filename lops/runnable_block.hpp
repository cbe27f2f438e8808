#pragma once

#include "hops/block.hpp"

namespace hoplop::lops {

// A block together with the plans made for it so far. Several threads may run it at once, each on its own frame.
class RunnableBlock {
 public:
  explicit RunnableBlock(hops::Block block) : block_(std::move(block)) {}
  RunnableBlock(const RunnableBlock&) = delete;

  const hops::Block& block() const { return block_; }

  // Throws an Error with the location of the term at fault, which includes reading a variable that is not set.
  void run(Value* frame) const;

 private:
  hops::Block block_;
};

}  // namespace hoplop::lops
