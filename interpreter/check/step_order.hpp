#pragma once

#include <utility>
#include <vector>

#include "interpreter/program/function.hpp"

namespace hoplop::check {

// An order in which to follow several paths through a function at once, so that they meet where they can: a step
// comes after all that lead to it, a loop goes round only when its whole body is done, and its exit comes last.
class StepOrder {
 public:
  using Turn = std::pair<int, int>;  // Smaller ones come first.

  explicit StepOrder(const Function& function);

  Turn turn_of(int from, int to) const;
  static bool goes_round(Turn turn) { return turn.first % 2 == 1; }
  bool is_loop_head(int step) const { return loop_ends_[step] >= 0; }
  bool lies_in_loop(int step, int head) const {
    return positions_[step] >= positions_[head] && positions_[step] <= loop_ends_[head];
  }

 private:
  std::vector<int> positions_;  // In reverse postorder.
  std::vector<int> loop_ends_;  // For the head of a loop, the position of the last step that leads back to it.
};

}  // namespace hoplop::check
