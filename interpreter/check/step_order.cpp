#include "interpreter/check/step_order.hpp"

#include <algorithm>

namespace hoplop::check {

StepOrder::StepOrder(const Function& function)
    : positions_(function.steps.size(), -1), loop_ends_(function.steps.size(), -1) {
  struct Visit {
    int step;
    int edges_left = 2;  // The second edge leaves a loop. Searching it first puts it last.
  };
  std::vector<bool> seen(function.steps.size());
  seen[0] = true;
  auto position = static_cast<int>(function.steps.size());
  for (std::vector<Visit> path = {{0}}; !path.empty();) {
    if (path.back().edges_left == 0) {
      positions_[path.back().step] = --position;
      path.pop_back();
      continue;
    }
    const int target = function.steps[path.back().step].edges[--path.back().edges_left].target;
    if (target == Edge::nowhere || seen[target]) continue;
    seen[target] = true;
    path.push_back({target});
  }
  for (std::size_t step = 0; step < function.steps.size(); ++step)
    for (const Edge& edge : function.steps[step].edges)
      if (edge.target != Edge::nowhere && positions_[edge.target] <= positions_[step])
        loop_ends_[edge.target] = std::max(loop_ends_[edge.target], positions_[step]);
}

StepOrder::Turn StepOrder::turn_of(int from, int to) const {
  const bool goes_back = positions_[to] <= positions_[from];
  return {goes_back ? 2 * loop_ends_[to] + 1 : 2 * positions_[to], -positions_[to]};
}

}  // namespace hoplop::check
