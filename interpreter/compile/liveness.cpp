// Liveness is solved for 64 variables at a time, with one word for each node, and visits only the nodes where one
// of them is live. So memory stays linear in the size of the function, and short-lived variables cost next to nothing.

#include <algorithm>
#include <bit>

#include "interpreter/compile/flow_graph.hpp"

namespace hoplop {
namespace {

using Node = FlowGraph::Node;
using Mask = std::uint64_t;
constexpr int batch_size = 64;

// In a long `else if` chain each arm could drop the variables of all the others. Dropping only saves memory.
constexpr std::size_t most_drops_per_edge = 256;

// What one node does to the variables of one batch.
struct Effects {
  int node = 0;
  Mask exposed = 0;  // Read before any statement sets them.
  Mask read = 0;
  Mask assigned = 0;
  Mask results = 0;
};

std::vector<std::vector<Effects>> effects_by_batch(const FlowGraph& graph) {
  std::vector<std::vector<Effects>> batches(ceil_div(std::ssize(graph.variable_names), batch_size));
  for (int n = 0; n < std::ssize(graph.nodes); ++n) {
    const auto note = [&](Slot slot, Mask Effects::*what) {
      if (slot == no_slot) return;
      std::vector<Effects>& batch = batches[slot / batch_size];
      if (batch.empty() || batch.back().node != n) batch.push_back({n});
      const Mask bit = Mask{1} << (slot % batch_size);
      batch.back().*what |= bit;
      if (what == &Effects::read) batch.back().exposed |= bit & ~batch.back().assigned;
    };
    const Node& node = graph.nodes[n];
    for (const hops::Statement& statement : node.statements) {
      for (const hops::Term& term : statement.terms) note(term.slot, &Effects::read);
      note(statement.target, &Effects::assigned);
    }
    for (const Operand& operand : node.step.operands) note(operand.slot, &Effects::read);
    for (const Slot result : node.step.results) note(result, &Effects::results);
  }
  return batches;
}

// A set of nodes that gives up its last one first, as liveness flows backwards.
class Worklist {
 public:
  explicit Worklist(std::size_t nodes) : words_(nodes / 64 + 1) {}

  void add(int node) {
    size_ += (words_[node / 64] >> (node % 64) & 1) == 0 ? 1 : 0;
    words_[node / 64] |= Mask{1} << (node % 64);
    top_ = std::max(top_, node / 64);
  }
  bool empty() const { return size_ == 0; }
  int take() {
    while (words_[top_] == 0) --top_;
    const int bit = 63 - std::countl_zero(words_[top_]);
    words_[top_] ^= Mask{1} << bit;
    --size_;
    return top_ * 64 + bit;
  }

 private:
  std::vector<Mask> words_;
  int top_ = 0;
  int size_ = 0;
};

class Liveness {
 public:
  explicit Liveness(FlowGraph& graph)
      : graph_(graph),
        links_(graph.nodes.size()),
        states_(graph.nodes.size()),
        waiting_(graph.nodes.size()),
        outliving_(graph.nodes.size()),
        live_in_node_(graph.variable_names.size(), -1) {
    for (int n = 0; n < std::ssize(graph.nodes); ++n) {
      links_[n].starts_parfor = graph.nodes[n].step.exit == Exit::ParforStart;
      for (const int e : {0, 1}) {
        const int target = links_[n].targets[e] = graph.nodes[n].step.edges[e].target;
        if (target != Edge::nowhere) links_[n].next_entry[e] = std::exchange(links_[target].first_entry, 2 * n + e);
      }
    }
  }

  void run() {
    for (const std::vector<Effects>& batch : effects_by_batch(graph_)) {
      solve(batch);
      for (const int n : visited_) record(n);
      for (const int n : visited_) states_[n] = {};
      visited_.clear();
      first_slot_ += batch_size;
    }
    for (int n = 0; n < std::ssize(graph_.nodes); ++n) mark_within(n);
  }

 private:
  // The shape of the graph, apart from the bulky nodes. The edges into a node form a list; edge e of node n is 2n + e.
  struct Links {
    int targets[2];
    int next_entry[2];
    int first_entry = -1;
    bool starts_parfor;
  };

  struct State {
    Effects effects;
    Mask live_in = 0;
    bool visited = false;
  };

  Mask live_along(int n, int edge) const {
    const int target = links_[n].targets[edge];
    return target == Edge::nowhere ? 0 : states_[target].live_in;
  }
  // The values from before the node's exit that are needed after it.
  Mask live_out(int n) const { return (live_along(n, 0) & ~states_[n].effects.results) | live_along(n, 1); }

  void solve(const std::vector<Effects>& batch) {
    const auto visit = [&](int n) {
      if (!std::exchange(states_[n].visited, true)) visited_.push_back(n);
      waiting_.add(n);
    };
    for (const Effects& effects : batch) {
      states_[effects.node].effects = effects;
      visit(effects.node);
    }
    while (!waiting_.empty()) {
      const int n = waiting_.take();
      State& state = states_[n];
      const Mask live_in = state.effects.exposed | (live_out(n) & ~state.effects.assigned);
      if (std::exchange(state.live_in, live_in) == live_in) continue;
      for (int entry = links_[n].first_entry; entry >= 0; entry = links_[entry / 2].next_entry[entry % 2])
        visit(entry / 2);
    }
  }

  void append_slots(std::vector<Slot>& slots, Mask mask) const {
    for (; mask != 0; mask &= mask - 1) slots.push_back(first_slot_ + std::countr_zero(mask));
  }

  void record(int n) {
    Node& node = graph_.nodes[n];
    const Effects& effects = states_[n].effects;
    append_slots(outliving_[n], live_out(n) & (effects.read | effects.assigned));
    for (const int e : {0, 1}) {
      if (links_[n].targets[e] == Edge::nowhere) continue;
      const Mask dying = (live_out(n) | (e == 0 ? effects.results : 0)) & ~live_along(n, e);
      if (dying != 0 && node.step.edges[e].drops.size() < most_drops_per_edge)
        append_slots(node.step.edges[e].drops, dying);
      if (links_[n].starts_parfor) append_slots(node.live_along[e], live_along(n, e));
    }
  }

  void mark_within(int n) {
    // Gives whether the variable was dead.
    const auto revive = [&](Slot slot) { return slot != no_slot && std::exchange(live_in_node_[slot], n) != n; };
    Node& node = graph_.nodes[n];
    for (const Slot slot : outliving_[n]) revive(slot);
    for (auto operand = node.step.operands.rbegin(); operand != node.step.operands.rend(); ++operand)
      operand->is_last_use = revive(operand->slot);
    for (auto statement = node.statements.rbegin(); statement != node.statements.rend(); ++statement) {
      const Slot target = statement->target;
      if (revive(target)) statement->dead_after.push_back(target);
      bool reads_target = false;
      for (const hops::Term& term : statement->terms) {
        if (revive(term.slot)) statement->dead_after.push_back(term.slot);
        reads_target |= term.slot == target;
      }
      if (target != no_slot && !reads_target) live_in_node_[target] = -1;
    }
  }

  FlowGraph& graph_;
  Slot first_slot_ = 0;  // Of the current batch.
  std::vector<Links> links_;
  std::vector<State> states_;
  Worklist waiting_;
  std::vector<int> visited_;
  std::vector<std::vector<Slot>> outliving_;  // By node: the variables that it names and that are live after it.
  std::vector<int> live_in_node_;             // By slot: the node being marked, if the variable is live at that point.
};

}  // namespace

void mark_last_uses(FlowGraph& graph) { Liveness(graph).run(); }

}  // namespace hoplop
