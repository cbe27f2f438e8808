#include "hops/segment.hpp"

#include <algorithm>
#include <map>

#include "runtime/matrix/density.hpp"

namespace hoplop::hops {
namespace {

// Keeps the time to plan linear in the length of a block.
constexpr HopId most_hops = 1000;

// Planning what follows such a hop would be guesswork; and no work may move across a look at the clock.
bool needs_own_plan(const Hop& hop) {
  if (hop.op && hop.op->def().effect == Effect::Clock) return true;
  return hop.is == Hop::Is::Call &&
         (hop.facts.type == Facts::Type::Unknown || (hop.facts.is_matrix() && !hop.facts.has_shape()));
}

class SegmentBuilder {
 public:
  SegmentBuilder(const Block& block, const Value* frame, bool exact_sizes, bool optimize)
      : block_(block), frame_(frame), exact_sizes_(exact_sizes), optimize_(optimize) {}

  Segment build(std::size_t begin) {
    std::size_t next = begin;
    while (next < block_.statements.size() && dag_.size() < most_hops) {
      const Statement& statement = block_.statements[next];
      const bool first = next == begin;
      if (const Term* unset = find_unset(statement)) {
        if (!first) break;
        throw Error(unset->where, "the variable '{}' is not set", (*block_.variable_names)[unset->slot]);
      }
      const HopId mark = dag_.size(), value = add_terms(statement);
      const bool alone = std::any_of(dag_.hops.begin() + mark, dag_.hops.end(), needs_own_plan);
      if (alone && !first) {
        forget_from(mark);
        break;
      }
      commit(statement, value, mark);
      ++next;
      if (alone) break;
    }
    return finish(next);
  }

 private:
  struct Variable {
    HopId initial = no_hop;
    HopId current = no_hop;
    bool dead = false;
  };

  const Term* find_unset(const Statement& statement) const {
    for (const Term& term : statement.terms)
      if (term.is == Term::Is::Variable && frame_[term.slot].is_none() && !variables_.contains(term.slot)) return &term;
    return nullptr;
  }

  HopId read(const Term& term) {
    Variable& variable = variables_[term.slot];
    if (variable.current != no_hop) return variable.current;
    Hop hop{.is = Hop::Is::Read,
            .slot = term.slot,
            .where = term.where,
            .facts = Facts::of(frame_[term.slot]),
            .invariant = term.invariant};
    hop.facts.exact = exact_sizes_ && hop.facts.is_matrix();
    return variable.initial = variable.current = dag_.add(std::move(hop));
  }

  // Asking for the size of a temporary must not force it to be stored.
  HopId known_size_or(HopId id) {
    const Hop& hop = dag_[id];
    const bool asks_size = hop.calls("nrow") || hop.calls("ncol") || hop.calls("length");
    return optimize_ && asks_size && hop.facts.exact && dag_[hop.inputs[0]].op ? dag_.add_literal(hop.facts.sample)
                                                                               : id;
  }

  // A loop that works on all cells of a nearly empty dense matrix gets a sparse copy, which is hoisted out of it.
  HopId sparse_if_better(HopId id) {
    const Hop& hop = dag_[id];
    if (hop.is != Hop::Is::Read || !hop.invariant || !hop.facts.is_matrix() || hop.facts.bytes() > memory_budget() / 2)
      return id;
    const std::optional<double> nonzeros = nonzeros_if_nearly_empty(frame_[hop.slot].matrix());
    if (!nonzeros) return id;
    const Location where = hop.where;
    return dag_.add_call(get_operator("sparse if nearly empty"), {id, dag_.add_literal(*nonzeros)}, where);
  }

  HopId add_terms(const Statement& statement) {
    std::vector<HopId> ids;
    ids.reserve(statement.terms.size());
    for (const Term& term : statement.terms) {
      if (term.is != Term::Is::Call) {
        ids.push_back(term.is == Term::Is::Literal ? dag_.add_literal(term.literal) : read(term));
        continue;
      }
      std::vector<HopId> inputs(term.arguments.size());
      std::transform(term.arguments.begin(), term.arguments.end(), inputs.begin(), [&](int i) { return ids[i]; });
      const OpDef& def = term.op->def();
      if (optimize_ && block_.loop_memo != no_slot && (def.cell || def.product || def.aggregate || def.name == "t"))
        for (HopId& input : inputs) input = sparse_if_better(input);
      ids.push_back(known_size_or(dag_.add_call(*term.op, std::move(inputs), term.where)));
    }
    return ids.back();
  }

  void forget_from(HopId mark) {
    dag_.hops.resize(mark);
    std::erase_if(variables_, [&](const auto& entry) { return entry.second.initial >= mark; });
  }

  void commit(const Statement& statement, HopId value, HopId mark) {
    for (HopId id = mark; id < dag_.size(); ++id)
      if (dag_[id].has_effect()) dag_.required.push_back(id);
    if (statement.target != no_slot) {
      variables_[statement.target].current = value;
      variables_[statement.target].dead = false;
    }
    for (const Slot slot : statement.dead_after)
      if (const auto found = variables_.find(slot); found != variables_.end()) found->second.dead = true;
  }

  // A result that nothing uses is still computed if that may be an error, down to the last operator that may fail.
  void require_unused_errors() {
    std::vector<bool> runs(dag_.hops.size());
    for (const Write& write : dag_.writes) runs[write.value] = true;
    for (const HopId id : dag_.required) runs[id] = true;
    for (HopId id = dag_.size() - 1; id >= 0; --id) {
      if (!runs[id] && !dag_[id].may_fail) continue;
      if (!runs[id]) dag_.required.push_back(id);
      for (const HopId input : dag_[id].inputs) runs[input] = true;
    }
  }

  Segment finish(std::size_t end) {
    Segment segment{.end = end};
    for (const auto& [slot, variable] : variables_) {
      const bool assigned = variable.current != variable.initial;
      if (assigned && !variable.dead) dag_.writes.push_back({slot, variable.current});
      if (variable.initial == no_hop) continue;
      segment.read.push_back(slot);
      if (assigned || variable.dead) segment.spent.push_back(slot);
    }
    require_unused_errors();
    segment.dag = std::move(dag_);
    return segment;
  }

  const Block& block_;
  const Value* frame_;
  bool exact_sizes_;
  bool optimize_;
  Dag dag_;
  std::map<Slot, Variable> variables_;
};

}  // namespace

Segment build_segment(const Block& block, std::size_t begin, const Value* frame, bool exact_sizes, bool optimize) {
  return SegmentBuilder(block, frame, exact_sizes, optimize).build(begin);
}

}  // namespace hoplop::hops
