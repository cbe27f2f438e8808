#pragma once

#include <map>

#include "interpreter/program/function.hpp"

namespace hoplop::checkpoint {

constexpr int loop_state_slots = 3;

inline bool starts_loop(const Step& step) { return step.exit == Exit::ForStart || step.exit == Exit::ParforStart; }

inline std::span<const hops::Statement> statements_of(const Step& step) {
  return step.block ? step.block->block().statements : std::span<const hops::Statement>();
}

// Which slots of a function may be read from the start of a step on, before they are set. The compiler's own analysis
// keeps only last uses, and knows nothing of the state of loops.
//
// A table for all steps would grow with the square of a script's length. So each answer is found when it is asked
// for, by following 64 slots at a time back from the steps that read them.
class LiveSlots {
 public:
  explicit LiveSlots(const Function& function);

  // In rising order.
  std::vector<Slot> at(int step) const;

 private:
  using Mask = std::uint64_t;

  // What a step does to one group of slots.
  struct Use {
    int step = 0;
    Mask reads = 0;    // Before it sets them.
    Mask sets = 0;     // Along either edge.
    Mask results = 0;  // Set along the first edge.
  };

  void note_uses(int step);
  std::vector<Slot> find(int wanted) const;

  const Function& function_;
  std::vector<std::vector<Use>> uses_;          // By group.
  std::vector<std::vector<int>> predecessors_;  // By step.
  // The calls of a deep recursion stand at the same few steps.
  mutable std::map<int, std::vector<Slot>> answers_;
};

}  // namespace hoplop::checkpoint
