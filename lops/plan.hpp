#pragma once

#include "hops/block.hpp"
#include "lops/guards.hpp"
#include "lops/instructions.hpp"

namespace hoplop::lops {

// The code for some statements of a block, and the assumptions under which it was made.
class Plan {
 public:
  // Plans the statements from `begin` on for the values now in `frame`.
  Plan(const hops::Block& block, std::size_t begin, const Value* frame, Assumes assumes);

  // The first statement that this plan does not cover.
  std::size_t end() const { return end_; }

  const Guards& guards() const { return guards_; }

  void run(Value* frame) const {
    if (!is_plain_) return run_with_preparations(frame);
    body_.run(frame, nullptr);
  }

 private:
  void run_with_preparations(Value* frame) const;
  Value* hoisted_values(Value* frame) const;

  std::size_t end_;
  Guards guards_;
  bool is_plain_ = true;  // There is nothing to do but run the body.

  std::vector<hops::Slot> unread_;  // Spent variables that no LOP reads, and so none frees.
  Code body_;
  Code once_;  // Computes the loop invariants.
  std::size_t hoisted_count_ = 0;
  hops::Slot loop_memo_;
};

}  // namespace hoplop::lops
