#include "interpreter/compile/flow_graph.hpp"

#include <algorithm>

namespace hoplop {
namespace {

using Node = FlowGraph::Node;

// Whether the node's exit only leads on, within the same loop.
bool falls_through(const FlowGraph& graph, const Node& node) {
  const Edge& edge = node.step.edges[0];
  return node.step.exit == Exit::Jump && edge.drops.empty() && graph.nodes[edge.target].loop == node.loop;
}

// Only forward jumps are followed, and from the last node back, so that each takes one hop.
void skip_empty_nodes(FlowGraph& graph) {
  for (auto n = std::ssize(graph.nodes) - 1; n >= 0; --n)
    for (Edge& edge : graph.nodes[n].step.edges) {
      if (edge.target <= n) continue;
      const Node& next = graph.nodes[edge.target];
      if (next.statements.empty() && falls_through(graph, next)) edge.target = next.step.edges[0].target;
    }
}

// For each node, the edges that lead to it from reachable ones.
std::vector<int> count_entries(const FlowGraph& graph) {
  std::vector<int> entries(graph.nodes.size());
  entries[0] = 1;
  for (std::vector<int> waiting = {0}; !waiting.empty();) {
    const Node& node = graph.nodes[waiting.back()];
    waiting.pop_back();
    for (const Edge& edge : node.step.edges)
      if (edge.target != Edge::nowhere && entries[edge.target]++ == 0) waiting.push_back(edge.target);
  }
  return entries;
}

void absorb(Node& node, Node& next) {
  std::ranges::move(next.statements, std::back_inserter(node.statements));
  node.step = std::move(next.step);
  node.starts = next.starts;
}

}  // namespace

void simplify(FlowGraph& graph) {
  skip_empty_nodes(graph);
  std::vector<int> entries = count_entries(graph);
  std::vector<int> renumbered(graph.nodes.size());
  int kept = 0;
  for (std::size_t n = 0; n < graph.nodes.size(); ++n) {
    if (entries[n] == 0) continue;
    Node& node = graph.nodes[n];
    while (falls_through(graph, node) && entries[node.step.edges[0].target] == 1) {
      const int next = node.step.edges[0].target;
      entries[next] = 0;
      absorb(node, graph.nodes[next]);
    }
    renumbered[n] = kept++;
  }
  std::vector<Node> nodes;
  nodes.reserve(kept);
  for (std::size_t n = 0; n < graph.nodes.size(); ++n) {
    if (entries[n] == 0) continue;
    for (Edge& edge : nodes.emplace_back(std::move(graph.nodes[n])).step.edges)
      if (edge.target != Edge::nowhere) edge.target = renumbered[edge.target];
  }
  graph.nodes = std::move(nodes);
}

Definitions::Definitions(const FlowGraph& graph) : graph_(graph) {
  for (const Node& node : graph.nodes) {
    if (node.loop == FlowGraph::no_loop) continue;
    for (const hops::Statement& statement : node.statements) places_.emplace_back(statement.target, node.loop);
    for (const Slot result : node.step.results) places_.emplace_back(result, node.loop);
  }
  std::ranges::sort(places_);
}

std::ptrdiff_t Definitions::count(Slot slot, int loop) const {
  return std::ranges::lower_bound(places_, std::pair(slot, graph_.loops[loop].end)) -
         std::ranges::lower_bound(places_, std::pair(slot, loop));
}

void mark_invariants(FlowGraph& graph, const Definitions& definitions) {
  for (Node& node : graph.nodes) {
    if (node.loop == FlowGraph::no_loop) continue;
    for (hops::Statement& statement : node.statements)
      for (hops::Term& term : statement.terms)
        term.invariant = term.is == hops::Term::Is::Variable && definitions.count(term.slot, node.loop) == 0;
  }
}

}  // namespace hoplop
