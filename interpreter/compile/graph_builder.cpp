#include "interpreter/compile/graph_builder.hpp"

#include <algorithm>

#include "lops/settings.hpp"

namespace hoplop {

using hops::Term;
using TermId = GraphBuilder::TermId;

Slot GraphBuilder::add_variable(std::string name) {
  graph_.variable_names.push_back(std::move(name));
  return static_cast<Slot>(graph_.variable_names.size()) - 1;
}

Slot GraphBuilder::add_temporary() {
  if (temporaries_in_use_ == temporaries_.size())
    temporaries_.push_back(add_variable(fmt::format("_{}", temporaries_.size() + 1)));
  return temporaries_[temporaries_in_use_++];
}

void GraphBuilder::end_statement() {
  pool_.clear();
  is_unsized_.clear();
  call_results_.clear();
  temporaries_in_use_ = 0;
}

TermId GraphBuilder::add(Term term) {
  pool_.push_back(std::move(term));
  is_unsized_.push_back(false);
  return static_cast<TermId>(pool_.size()) - 1;
}

TermId GraphBuilder::literal(Value value, Location where) {
  return add({.is = Term::Is::Literal, .where = where, .literal = std::move(value)});
}

TermId GraphBuilder::variable(Slot slot, Location where) {
  return add({.is = Term::Is::Variable, .where = where, .slot = slot});
}

TermId GraphBuilder::apply(const hops::Operator& op, std::vector<TermId> arguments, Location where) {
  // Fusion needs sizes, and a statement of its own gives the size of an operand before the rest is planned.
  const auto is_unsized = [&](TermId argument) {
    return pool_[argument].is == Term::Is::Call && is_unsized_[argument];
  };
  for (const TermId argument : arguments) {
    if (!op.def().cell || !is_unsized(argument) || !lops::settings().optimize) continue;
    settle_effects();
    reduce_to_leaf(argument);
  }
  const bool unsized = op.def().is_sized_by_data ||
                       (std::ranges::any_of(arguments, is_unsized) && op.signature().result != hops::Facts::Type::Int &&
                        op.signature().result != hops::Facts::Type::Double);
  const TermId term = add({.is = Term::Is::Call, .where = where, .op = &op, .arguments = std::move(arguments)});
  is_unsized_[term] = unsized;
  if (op.def().effect != hops::Effect::None) waiting_effects_.push_back(term);
  return term;
}

TermId GraphBuilder::apply(std::string_view op, std::vector<TermId> arguments, Location where) {
  return apply(hops::get_operator(op), std::move(arguments), where);
}

void GraphBuilder::emit(Slot target, TermId value) {
  std::vector<TermId> used = {value};
  for (std::size_t i = 0; i < used.size(); ++i)
    for (const TermId argument : pool_[used[i]].arguments) used.push_back(argument);
  std::ranges::sort(used);  // Terms were made in the order of evaluation.
  hops::Statement statement{.target = target};
  statement.terms.reserve(used.size());
  for (const TermId id : used)
    for (TermId& argument : statement.terms.emplace_back(std::move(pool_[id])).arguments)
      argument = static_cast<TermId>(std::ranges::lower_bound(used, argument) - used.begin());
  graph_.nodes.back().statements.push_back(std::move(statement));
  call_results_.clear();
}

// `x = f()` needs no statement: the call can set x itself.
bool GraphBuilder::redirect_result(Slot target, TermId value) {
  const auto found = std::ranges::find(call_results_, value);
  if (found == call_results_.end()) return false;
  graph_.nodes[current() - 1].step.results[found - call_results_.begin()] = target;
  return true;
}

void GraphBuilder::assign(Slot target, TermId value) {
  if (target == no_slot || !redirect_result(target, value)) emit(target, value);
  waiting_effects_.clear();
}

void GraphBuilder::reduce_to_leaf(TermId term) {
  if (pool_[term].is != Term::Is::Call) return;
  const Term leaf{.is = Term::Is::Variable, .where = pool_[term].where, .slot = add_temporary()};
  emit(leaf.slot, term);
  pool_[term] = leaf;
}

void GraphBuilder::settle_effects() {
  for (const TermId term : std::exchange(waiting_effects_, {})) reduce_to_leaf(term);
}

TermId GraphBuilder::duplicate(TermId term) {
  settle_effects();
  reduce_to_leaf(term);
  return add(pool_[term]);
}

Operand GraphBuilder::operand(TermId term) {
  settle_effects();
  reduce_to_leaf(term);
  return {.slot = pool_[term].slot, .where = pool_[term].where, .literal = std::move(pool_[term].literal)};
}

Step& GraphBuilder::end(Exit exit, Location where, std::vector<Operand> operands) {
  settle_effects();
  FlowGraph::Node& node = graph_.nodes.back();
  if (exit == Exit::ForStart || exit == Exit::ParforStart) node.starts = static_cast<int>(graph_.loops.size());
  node.step.exit = exit;
  node.step.where = where;
  node.step.operands = std::move(operands);
  return node.step;
}

GraphBuilder::Edges GraphBuilder::jump() {
  end(Exit::Jump, Location::Unknown);
  return fork().first;
}

int GraphBuilder::begin(const Edges& incoming) {
  graph_.nodes.push_back({.loop = loop_});
  connect(incoming, current());
  call_results_.clear();
  return current();
}

void GraphBuilder::connect(const Edges& edges, int target) {
  for (const EdgeRef& ref : edges) graph_.nodes[ref.node].step.edges[ref.edge].target = target;
}

std::vector<TermId> GraphBuilder::continue_after_call(std::size_t results, Location where) {
  std::vector<TermId> terms;
  for (std::size_t i = 0; i < results; ++i)
    terms.push_back(variable(graph_.nodes.back().step.results.emplace_back(add_temporary()), where));
  begin(fork().first);
  return call_results_ = terms;
}

void GraphBuilder::open_loop() {
  graph_.loops.push_back({.parent = loop_, .memo = add_variable("_memo")});
  loop_ = static_cast<int>(graph_.loops.size()) - 1;
}

// The memo is unset on the way out, and so also on the next way in.
void GraphBuilder::close_loop(const Edges& exits) {
  FlowGraph::Loop& loop = graph_.loops[loop_];
  for (const EdgeRef& ref : exits) graph_.nodes[ref.node].step.edges[ref.edge].drops.push_back(loop.memo);
  loop.end = static_cast<int>(graph_.loops.size());
  loop_ = loop.parent;
}

}  // namespace hoplop
