// Finds what the body of a parfor reads and writes, and a formula for each index that it uses on a shared variable.

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <unordered_map>

#include "interpreter/compile/flow_graph.hpp"

namespace hoplop {
namespace {

using hops::Statement;
using hops::Term;
using Id = IndexFormula::Id;
using Is = IndexFormula::Is;
using Node = FlowGraph::Node;
using Update = SharedVariable::Update;

constexpr Id anything = IndexFormula::anything;

bool calls(const Term& term, std::string_view name) { return term.op && term.op->name() == name; }

// The variable that is the term's first argument, if it is one.
Slot subject_of(const Statement& statement, const Term& term) {
  return term.arguments.empty() ? no_slot : statement.terms[term.arguments[0]].slot;
}

bool is_left_out(const Term& term) { return term.is == Term::Is::Literal && term.literal.is_none(); }

std::optional<Is> dimension_of(const Term& term) {
  if (calls(term, "nrow")) return Is::Rows;
  if (calls(term, "ncol")) return Is::Cols;
  return calls(term, "length") ? std::optional(Is::Length) : std::nullopt;
}

// Formulas, each made once.
class Formulas {
 public:
  Id add(IndexFormula formula) {
    const auto [entry, is_new] = ids_.try_emplace(formula, static_cast<Id>(all_.size()));
    if (is_new) all_.push_back(formula);
    return entry->second;
  }
  Id constant(double x) { return std::isnan(x) ? anything : add({.is = Is::Constant, .constant = x}); }
  Id unary(Is is, Id a) { return a == anything || a == IndexFormula::iteration ? a : add({is, a}); }
  Id binary(Is is, Id a, Id b) {
    const bool bounds_one_side = is == Is::Min || is == Is::Max;
    if (bounds_one_side ? a == anything && b == anything : a == anything || b == anything) return anything;
    return is == Is::Between && a == b ? a : add({is, a, b});
  }

  // Of an operator on the formulas of its first two arguments.
  Id of_operator(std::string_view name, Id a, Id b) {
    constexpr std::pair<std::string_view, Is> plain[] = {
        {"+", Is::Add}, {"-", Is::Subtract}, {"*", Is::Multiply}, {"/", Is::Divide}, {"%%", Is::Modulo}};
    for (const auto& [spelling, is] : plain)
      if (name == spelling) return binary(is, a, b);
    if (name == "min" || name == "max") return binary(name == "min" ? Is::Min : Is::Max, a, b);
    if (name == "%/%") return unary(Is::Truncate, binary(Is::Divide, a, b));
    if (name == "unary -") return binary(Is::Subtract, constant(0), a);
    if (name == "as.integer") return unary(Is::Truncate, a);
    if (name == "floor" || name == "ceil") return unary(name == "floor" ? Is::Floor : Is::Ceil, a);
    if (name == "int parameter") return binary(Is::Between, a, unary(Is::Truncate, a));  // It leaves a 1 x 1 alone.
    return name == "as.scalar" || name == "as.double" || name == "double parameter" || name == "double result"
               ? a
               : anything;
  }

  // Hands the plan those that its accesses need.
  void move_to(ParforPlan& plan) {
    std::vector<bool> needed(all_.size());
    needed[anything] = needed[IndexFormula::iteration] = true;
    for (const SharedVariable& variable : plan.shared)
      for (const Access& access : variable.accesses) needed[access.span[0]] = needed[access.span[1]] = true;
    for (auto id = std::ssize(all_) - 1; id > 0; --id)
      if (needed[id]) needed[all_[id].a] = needed[all_[id].b] = true;
    std::vector<Id> renumbered(all_.size());
    for (std::size_t id = 0; id < all_.size(); ++id) {
      if (!needed[id]) continue;
      renumbered[id] = static_cast<Id>(plan.formulas.size());
      IndexFormula& formula = plan.formulas.emplace_back(all_[id]);
      formula.a = renumbered[formula.a];
      formula.b = renumbered[formula.b];
    }
    for (SharedVariable& variable : plan.shared)
      for (Access& access : variable.accesses)
        for (Id& id : access.span) id = renumbered[id];
  }

 private:
  std::vector<IndexFormula> all_ = {{Is::Anything}, {Is::Iteration}};
  std::map<IndexFormula, Id> ids_;
};

// What the body does with one variable.
struct Usage {
  bool read = false;  // In any way.
  bool read_whole = false;
  bool read_in_inner_loop = false;
  bool read_after_write = false;
  bool assigned = false;  // By anything but a loop.
  std::optional<Update> update;
  Location first_write = Location::Unknown;
  std::set<Access> accesses;
  Id formula = anything;  // For its last assignment.
  const Node* formula_node = nullptr;
};

class BodyAnalysis {
 public:
  BodyAnalysis(const FlowGraph& graph, const Definitions& definitions, const Node& start)
      : graph_(graph), definitions_(definitions), start_(start), loop_(start.starts) {}

  void complete(ParforPlan& plan) {
    const Node* end = &start_ + 1;
    for (; end != graph_.nodes.data() + graph_.nodes.size() && graph_.is_inside(end->loop, loop_); ++end)
      note_assigned(*end);
    counters_[loop_] = {start_.step.results[0], IndexFormula::iteration};
    for (node_ = &start_ + 1; node_ != end; ++node_) {
      for (const Statement& statement : node_->statements) scan(statement);
      scan(node_->step);
    }
    for (const auto& [slot, usage] : usages_) {
      const bool carried = is_live(slot, 0);
      if (slot == start_.step.results[0]) continue;
      if (!usage.update && usage.read && carried) plan.inputs.push_back(slot);
      if (usage.update && (carried || is_live(slot, 1))) plan.shared.push_back(describe(slot, usage));
    }
    formulas_.move_to(plan);
  }

 private:
  struct Counter {
    Slot slot = no_slot;
    Id values = anything;
  };

  bool is_live(Slot slot, int edge) const { return std::ranges::binary_search(start_.live_along[edge], slot); }
  bool is_invariant(Slot slot) const { return slot != no_slot && definitions_.count(slot, loop_) == 0; }

  SharedVariable describe(Slot slot, const Usage& usage) const {
    const bool is_watched_sum = usage.update == Update::Accumulated && (usage.read_whole || !usage.accesses.empty());
    SharedVariable variable{.slot = slot,
                            .update = is_watched_sum ? Update::Whole : *usage.update,
                            .carried = is_live(slot, 0),
                            .read_after_write = usage.read_after_write,
                            .first_write = usage.first_write};
    if (variable.update == Update::Indexed) {
      variable.accesses.assign(usage.accesses.begin(), usage.accesses.end());
      if (usage.read_whole) variable.accesses.push_back({{anything, anything}, false});
    }
    return variable;
  }

  void note_assigned(const Node& node) {
    for (const Statement& statement : node.statements)
      if (statement.target != no_slot) usages_[statement.target].assigned = true;
    if (node.step.loop_state == no_slot)
      for (const Slot result : node.step.results) usages_[result].assigned = true;
  }

  void note_write(Slot slot, Update update, Location where, Id formula) {
    Usage& usage = usages_[slot];
    if (!usage.update) usage.first_write = where;
    usage.update = usage.update.value_or(update) == update ? update : Update::Whole;
    usage.read_after_write |= usage.read_in_inner_loop && node_->loop != loop_;
    usage.formula = formula;
    usage.formula_node = node_;
  }

  Id formula_of_variable(Slot slot) {
    if (is_invariant(slot)) return formulas_.add({.is = Is::Variable, .slot = slot});
    const Usage& usage = usages_[slot];
    if (usage.assigned)
      return usage.formula_node == node_ || (definitions_.count(slot, loop_) == 1 && slot != start_.step.results[0])
                 ? usage.formula
                 : anything;
    for (int loop = node_->loop; loop >= loop_; loop = graph_.loops[loop].parent)
      if (counters_[loop].slot == slot) return definitions_.count(slot, loop) == 1 ? counters_[loop].values : anything;
    return anything;
  }

  Id formula_of(const Statement& statement, const Term& term, const std::vector<Id>& earlier) {
    if (term.is == Term::Is::Literal)
      return term.literal.is_number() ? formulas_.constant(term.literal.number()) : anything;
    if (term.is == Term::Is::Variable) return formula_of_variable(term.slot);
    const auto argument = [&](std::size_t i) {
      return i < term.arguments.size() ? earlier[term.arguments[i]] : anything;
    };
    const auto lacks = [&](std::size_t i) { return is_left_out(statement.terms[term.arguments[i]]); };
    const Slot subject = subject_of(statement, term);
    if (const auto dimension = dimension_of(term))
      return is_live(subject, 0) ? formulas_.add({.is = *dimension, .slot = subject}) : anything;
    if (calls(term, "[]"))
      return is_invariant(subject) && lacks(2) && lacks(4)
                 ? formulas_.add({Is::Cell, argument(1), argument(3), subject})
                 : anything;
    return term.arguments.size() <= 2 ? formulas_.of_operator(term.op->name(), argument(0), argument(1)) : anything;
  }

  void note_access(const Statement& statement, const Term& term, const std::vector<Id>& formulas, bool writes) {
    const auto span = [&](std::size_t from) {
      const std::int32_t first = term.arguments[from], last = term.arguments[from + 1];
      const Id values = is_left_out(statement.terms[last])
                            ? formulas[first]
                            : formulas_.add({Is::Range, formulas[first], formulas[last]});
      return formulas_.unary(Is::Truncate, values);
    };
    Usage& usage = usages_[subject_of(statement, term)];
    usage.accesses.insert({{span(writes ? 2 : 1), span(writes ? 4 : 3)}, writes});
    if (writes) return;
    usage.read_after_write |= usage.update.has_value();
    usage.read_in_inner_loop |= node_->loop != loop_;
  }

  void scan(const Statement& statement) {
    const Term& root = statement.terms.back();
    const bool updates = statement.target != no_slot && subject_of(statement, root) == statement.target;
    const Update update = updates && calls(root, "[]=") ? Update::Indexed
                          : updates && calls(root, "+") ? Update::Accumulated
                                                        : Update::Whole;
    std::vector<Id> formulas;
    std::vector<bool> is_partial_use(statement.terms.size());
    for (const Term& term : statement.terms) {
      formulas.push_back(formula_of(statement, term, formulas));
      if (subject_of(statement, term) == no_slot) continue;
      if (calls(term, "[]")) note_access(statement, term, formulas, false);
      is_partial_use[term.arguments[0]] =
          calls(term, "[]") || dimension_of(term) || (&term == &root && update != Update::Whole);
    }
    for (std::size_t i = 0; i < statement.terms.size(); ++i)
      if (statement.terms[i].slot != no_slot) note_read(statement.terms[i].slot, !is_partial_use[i]);
    if (update == Update::Indexed) note_access(statement, root, formulas, true);
    if (statement.target != no_slot) note_write(statement.target, update, root.where, formulas.back());
  }

  void note_read(Slot slot, bool whole) {
    Usage& usage = usages_[slot];
    usage.read = true;
    usage.read_whole |= whole;
  }

  void scan(const Step& step) {
    if (node_->starts != FlowGraph::no_loop) {
      const auto bound = [&](const Operand& operand) {
        const Id value = operand.slot != no_slot       ? formula_of_variable(operand.slot)
                         : operand.literal.is_number() ? formulas_.constant(operand.literal.number())
                                                       : anything;
        return formulas_.unary(Is::Truncate, value);
      };
      counters_[node_->starts] = {step.results[0],
                                  formulas_.binary(Is::Between, bound(step.operands[0]), bound(step.operands[1]))};
    }
    for (const Operand& operand : step.operands)
      if (operand.slot != no_slot) note_read(operand.slot, true);
    for (const Slot result : step.results) note_write(result, Update::Whole, step.where, anything);
  }

  const FlowGraph& graph_;
  const Definitions& definitions_;
  const Node& start_;
  const int loop_;
  const Node* node_ = nullptr;  // The one being scanned.
  std::map<Slot, Usage> usages_;
  std::unordered_map<int, Counter> counters_;  // By loop; a while loop has none.
  Formulas formulas_;
};

}  // namespace

void plan_parfors(FlowGraph& graph, const Definitions& definitions) {
  for (Node& node : graph.nodes)
    if (node.step.exit == Exit::ParforStart) BodyAnalysis(graph, definitions, node).complete(*node.step.parfor);
}

}  // namespace hoplop
