#pragma once

#include <string>
#include <vector>

#include "interpreter/compile/flow_graph.hpp"

namespace hoplop {

// Grows a FlowGraph. Terms wait in a pool until a statement takes them, so that an expression can be interrupted by
// a call, which ends the node, and be finished in the next one. Each term is used once.
class GraphBuilder {
 public:
  using TermId = std::int32_t;

  // Edges whose target is not known yet.
  struct EdgeRef {
    int node;
    int edge;
  };
  using Edges = std::vector<EdgeRef>;
  struct Fork {
    Edges first;
    Edges second;
  };

  GraphBuilder() { graph_.nodes.emplace_back(); }
  FlowGraph finish() { return std::move(graph_); }

  Slot add_variable(std::string name);
  Slot add_temporary();
  // Frees the pool and the temporaries for reuse. No term may be waiting.
  void end_statement();

  TermId literal(Value value, Location where);
  TermId variable(Slot slot, Location where);
  TermId apply(const hops::Operator& op, std::vector<TermId> arguments, Location where);
  TermId apply(std::string_view op, std::vector<TermId> arguments, Location where);
  const hops::Term& operator[](TermId term) const { return pool_[term]; }

  // Adds a statement; with no slot, its value is dropped.
  void assign(Slot target, TermId value);
  // Runs the waiting terms that have side effects, so that they come before statements added in mid-expression.
  void settle_effects();
  // Computes the term now unless it is a literal or a variable, and gives a second term with its value.
  TermId duplicate(TermId term);
  Operand operand(TermId term);

  // Ends the current node. Follow it with `begin`, `continue_after_call` or `fork`.
  Step& end(Exit exit, Location where, std::vector<Operand> operands = {});
  Fork fork() const { return {{{current(), 0}}, {{current(), 1}}}; }
  Edges jump();
  // Starts a node, and gives its number.
  int begin(const Edges& incoming);
  void connect(const Edges& edges, int target);
  // Starts the node after a call, and gives terms for its results.
  std::vector<TermId> continue_after_call(std::size_t results, Location where);

  // Nodes begun between these two belong to the loop.
  void open_loop();
  void close_loop(const Edges& exits);

 private:
  int current() const { return static_cast<int>(graph_.nodes.size()) - 1; }
  TermId add(hops::Term term);
  void emit(Slot target, TermId value);
  void reduce_to_leaf(TermId term);
  bool redirect_result(Slot target, TermId value);

  FlowGraph graph_;
  int loop_ = FlowGraph::no_loop;
  std::vector<hops::Term> pool_;
  std::vector<bool> is_unsized_;  // For each term, whether its size depends on data.
  std::vector<TermId> waiting_effects_;
  std::vector<Slot> temporaries_;
  std::size_t temporaries_in_use_ = 0;
  std::vector<TermId> call_results_;  // Of the call that led to the current node, until that gets a statement.
};

}  // namespace hoplop
