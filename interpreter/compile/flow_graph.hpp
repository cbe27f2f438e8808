#pragma once

#include <string>
#include <vector>

#include "interpreter/program/step.hpp"

namespace hoplop {

// A function between lowering and running: its steps, with their statements still open to change.
struct FlowGraph {
  static constexpr int no_loop = -1;

  struct Node {
    Step step;
    std::vector<hops::Statement> statements;
    int loop = no_loop;    // The innermost one around it.
    int starts = no_loop;  // The loop that its exit starts, for ForStart and ParforStart.
    // For ParforStart, from the liveness analysis: the variables needed along each edge, ascending.
    std::array<std::vector<Slot>, 2> live_along;
  };

  // Loops are numbered as they open, so those inside loop i are the ones from i + 1 up to its `end`.
  struct Loop {
    int parent = no_loop;
    int end = 0;
    Slot memo = no_slot;
  };

  bool is_inside(int loop, int outer) const { return loop >= outer && loop < loops[outer].end; }

  std::vector<Node> nodes;  // In the order of the script; the first is the Enter.
  std::vector<Loop> loops;
  std::vector<std::string> variable_names;
};

// Which loops set which variables.
class Definitions {
 public:
  explicit Definitions(const FlowGraph& graph);

  // The places in a loop, and in those inside it, that set a variable.
  std::ptrdiff_t count(Slot slot, int loop) const;

 private:
  const FlowGraph& graph_;
  std::vector<std::pair<Slot, int>> places_;  // A variable and a loop; sorted.
};

// Drops what cannot be reached, and joins nodes that always run one after the other.
void simplify(FlowGraph& graph);

// Fills in Term::invariant.
void mark_invariants(FlowGraph& graph, const Definitions& definitions);

// Fills in Statement::dead_after, Operand::is_last_use, Edge::drops and Node::live_along.
void mark_last_uses(FlowGraph& graph);

// Completes the plan of each parfor. It needs the results of `mark_last_uses`.
void plan_parfors(FlowGraph& graph, const Definitions& definitions);

}  // namespace hoplop
