#pragma once

#include "hops/block.hpp"
#include "lops/guards.hpp"
#include "lops/lowering.hpp"

namespace hoplop::lops {

// The LOPs for some statements of a block, and the assumptions under which they were made.
class Plan {
 public:
  // Plans the statements from `begin` on for the values now in `frame`.
  Plan(const hops::Block& block, std::size_t begin, const Value* frame, Assumes assumes);
  Plan(const Plan&) = delete;

  // The first statement that this plan does not cover.
  std::size_t end() const { return end_; }

  const Guards& guards() const { return guards_; }
  // Computes the loop invariants. The constants of the body begin with its own.
  const LopList& once() const { return once_; }
  const LopList& body() const { return body_; }
  // Spent variables that no LOP reads, and so none frees.
  std::span<const hops::Slot> unread() const { return unread_; }

  struct Invariants {
    Value* values;
    bool are_new;  // So `once` must run.
  };
  // Their place for as long as the loop around the block runs in this frame.
  Invariants invariants(Value* frame) const;

 private:
  std::size_t end_;
  Guards guards_;
  LopList once_;
  LopList body_;
  std::vector<hops::Slot> unread_;
  std::size_t hoisted_count_ = 0;
  hops::Slot loop_memo_;
};

}  // namespace hoplop::lops
