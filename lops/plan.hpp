#pragma once

#include <memory>

#include "hops/block.hpp"
#include "lops/instructions.hpp"

namespace hoplop::lops {

// How much a plan assumes about the matrices that it reads. A block that keeps meeting new shapes assumes less.
enum class Assumes : std::uint8_t { Shapes, SizeClasses, Formats, KindsOnly };

// The code for some statements of a block, and the assumptions under which it was made.
class Plan {
 public:
  // Plans the statements from `begin` on for the values now in `frame`.
  Plan(const hops::Block& block, std::size_t begin, const Value* frame, Assumes assumes);

  // The first statement that this plan does not cover.
  std::size_t end() const { return end_; }

  bool suits(const Value* frame) const {
    for (const KindGuard& guard : kinds_)
      if (frame[guard.slot].kind() != guard.kind) return false;
    return matrices_.empty() || matrices_suit(frame);
  }

  void run(Value* frame) const {
    if (!is_plain_) return run_with_preparations(frame);
    body_.run(frame, nullptr);
  }

 private:
  struct KindGuard {
    hops::Slot slot;
    Kind kind;
  };
  struct MatrixTraits {
    Index rows, cols;
    bool sparse, remote;
    bool operator==(const MatrixTraits&) const = default;
  };
  struct MatrixGuard {
    hops::Slot slot;
    MatrixTraits traits;
  };

  MatrixTraits traits_of(const Matrix& x) const;
  bool matrices_suit(const Value* frame) const;
  void run_with_preparations(Value* frame) const;
  Value* hoisted_values(Value* frame) const;

  std::size_t end_;
  Assumes assumes_;
  bool is_plain_ = true;  // There is nothing to do but run the body.
  std::vector<KindGuard> kinds_;
  std::vector<MatrixGuard> matrices_;
  std::vector<hops::Slot> unread_;  // Spent variables that no LOP reads, and so none frees.
  Code body_;
  Code once_;  // Computes the loop invariants.
  std::size_t hoisted_count_ = 0;
  hops::Slot loop_memo_;
};

}  // namespace hoplop::lops
