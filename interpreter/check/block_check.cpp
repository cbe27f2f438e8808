#include "interpreter/check/block_check.hpp"

#include <algorithm>

#include "hops/analysis.hpp"
#include "interpreter/check/operators.hpp"

namespace hoplop::check {
namespace {

using hops::Facts;
using hops::Hop;
using hops::HopId;
using hops::Slot;

// Builds the DAG of some statements. Unlike the planner's, its facts come from the check and not from values.
class Stretch {
 public:
  Stretch(const hops::Block& block, Variables& variables, Findings& findings)
      : block_(block), variables_(variables), findings_(findings) {}

  // Gives the first statement that is left for another stretch.
  std::size_t check(std::size_t next) {
    constexpr HopId most_hops = 1000;
    while (next < block_.statements.size() && dag_.size() < most_hops && !looks_at_clock_)
      add(block_.statements[next++]);
    finish();
    return next;
  }

 private:
  struct Variable {
    HopId initial = hops::no_hop;
    HopId current = hops::no_hop;
    bool is_dead = false;
  };

  HopId add(Hop hop, Known known) {
    hop.facts = known.facts;
    if (hop.is == Hop::Is::Literal) hop.invariant = true;
    if (hop.facts.is_scalar() && hop.is != Hop::Is::Literal) hop.facts.exact = false;  // As for the planner.
    known.may_be_unset = false;
    values_.push_back(std::move(known));
    return dag_.add(std::move(hop));
  }

  HopId read(const hops::Term& term) {
    Variable& variable = touched_[term.slot];
    if (variable.current != hops::no_hop) return variable.current;
    if (variables_[term.slot].is_unset())
      throw Error(term.where, "the variable '{}' is not set", (*block_.variable_names)[term.slot]);
    return variable.initial = variable.current =
               add({.is = Hop::Is::Read, .slot = term.slot, .where = term.where, .invariant = term.invariant},
                   variables_[term.slot]);
  }

  Facts result_of(const hops::Operator& op, hops::Inputs in, Location where) try {
    if (op.name() == "read") return findings_.data_sets.read(op, in);
    if (op.name() == "write") findings_.data_sets.write(op, in, findings_.is_certain);
    return foresee(op, in);
  } catch (Error& error) {
    error.locate(where);
    if (op.name() == "stop" || op.name() == "assert" || op.name().starts_with("[]")) throw GuardedFault(error);
    throw;
  }

  HopId call(const hops::Operator& op, std::vector<HopId> inputs, Location where) {
    std::vector<Facts> in;
    double input_bytes = 0;
    bool is_invariant = true, is_fixed = true;
    for (const HopId input : inputs) {
      in.push_back(values_[input].facts);
      is_invariant &= dag_[input].invariant;
      is_fixed &= dag_[input].facts.exact;
      input_bytes += values_[input].bytes;
    }
    Known result = Known::of(result_of(op, in, where));
    const Value& sample = result.facts.sample;
    if (op.def().effect == hops::Effect::None && (sample.kind() == Kind::List || (is_fixed && sample.is_scalar())))
      return add({.is = Hop::Is::Literal}, result);
    if (result.facts.type == Facts::Type::List && op.name() != "[]") result.bytes = input_bytes;
    if (lacks_size(result.facts) || result.facts.type == Facts::Type::Unknown)
      findings_.memory.add_unknown_size(findings_.library_call == Location::Unknown ? where : findings_.library_call);
    // As a call it would lose its size to the rewrites, which know only shape rules.
    if (op.name() == "read")
      return add({.is = Hop::Is::Read, .slot = static_cast<Slot>(variables_.slots()) + dag_.size(), .where = where},
                 result);
    looks_at_clock_ |= op.def().effect == hops::Effect::Clock;
    const bool is_pure = hops::is_pure(op, in);
    const HopId id = add(
        {.op = &op, .inputs = std::move(inputs), .where = where, .pure = is_pure, .invariant = is_pure && is_invariant},
        std::move(result));
    if (dag_[id].has_effect()) dag_.required.push_back(id);
    return id;
  }

  void add(const hops::Statement& statement) {
    std::vector<HopId> ids;
    for (const hops::Term& term : statement.terms) {
      std::vector<HopId> inputs;
      for (const std::int32_t argument : term.arguments) inputs.push_back(ids[argument]);
      ids.push_back(term.is == hops::Term::Is::Call       ? call(*term.op, std::move(inputs), term.where)
                    : term.is == hops::Term::Is::Variable ? read(term)
                                                          : add({.is = Hop::Is::Literal}, Known::of(term.literal)));
    }
    if (statement.target != hops::no_slot) {
      touched_[statement.target].current = ids.back();
      touched_[statement.target].is_dead = false;
    }
    for (const Slot slot : statement.dead_after) touched_[slot].is_dead = true;
  }

  void finish() {
    std::vector<Slot> spent;
    for (const auto& [slot, variable] : touched_) {
      const bool is_assigned = variable.current != variable.initial;
      if (is_assigned && !variable.is_dead) dag_.writes.push_back({slot, variable.current});
      if (variable.initial != hops::no_hop && (is_assigned || variable.is_dead)) spent.push_back(slot);
    }
    findings_.memory.add_plan(std::move(dag_), spent, block_.loop_memo != hops::no_slot, findings_.library_call);
    for (const auto& [slot, variable] : touched_)
      if (variable.is_dead)
        variables_.unset(slot);
      else
        variables_[slot] = values_[variable.current];
  }

  const hops::Block& block_;
  Variables& variables_;
  Findings& findings_;
  hops::Dag dag_;
  std::vector<Known> values_;  // One for each hop.
  std::map<Slot, Variable> touched_;
  bool looks_at_clock_ = false;  // No operators are fused across that.
};

}  // namespace

void check_block(const hops::Block& block, Variables& variables, Findings& findings) {
  for (std::size_t next = 0; next < block.statements.size();) next = Stretch(block, variables, findings).check(next);
}

}  // namespace hoplop::check
