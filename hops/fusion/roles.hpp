#pragma once

#include "hops/dag.hpp"
#include "runtime/strip/program.hpp"

namespace hoplop::hops {

// What a hop can be in a fused operator.
struct Role {
  enum class Is : std::uint8_t { Unfusable, Step, Sink };

  Is is = Is::Unfusable;
  strip::Step step;  // Without its operands.
  strip::Sink sink;
  Index rows = 0;               // The rows that a pass over it walks down.
  bool on_nonzeros = false;     // It works on the non-zeros of a sparse matrix only: the outer template.
  bool can_be_sampled = false;  // Single cells of it can be computed, for a user that works on non-zeros.
  bool only_sampled = false;    // It does not suit dense strips.

  bool is_step(strip::Step::Is kind) const { return is == Is::Step && step.is == kind; }
  // Whether input `i` may come strip by strip.
  bool streams(std::size_t i) const { return is == Is::Sink || (is == Is::Step && step.streams(i)); }
};

Role role_of(const Dag& dag, const Hop& hop);

}  // namespace hoplop::hops
