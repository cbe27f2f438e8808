#include "hops/rewrite/invariants.hpp"

#include <algorithm>

namespace hoplop::hops {
namespace {

// Below this many cells, the cost of an operator is that of calling it.
constexpr double trifling_cells = 1024;
// Reading a stored cell back costs about this many additions, so cheaper formulas are better fused and redone.
constexpr int cost_of_reading = 6;

struct Work {
  double cost_per_cell = 0;  // Of the cell operators that a fused operator would redo.
  double input_bytes = 0;    // Of the largest variable that it starts from.
  bool movable = false;
};

std::vector<Work> measure(const Dag& dag) {
  std::vector<Work> work(dag.hops.size());
  bool after_effect = false;
  for (HopId id = 0; id < dag.size(); ++id) {
    const Hop& hop = dag[id];
    after_effect |= hop.has_effect();
    Work& own = work[id];
    own.movable = hop.invariant && !(hop.may_fail && after_effect);
    if (!hop.op && hop.facts.is_matrix()) own.input_bytes = hop.facts.bytes();
    for (const HopId input : hop.inputs) {
      own.movable &= work[input].movable;
      own.input_bytes = std::max(own.input_bytes, work[input].input_bytes);
      if (hop.op->def().cell && dag[input].facts.cells() == hop.facts.cells())
        own.cost_per_cell += work[input].cost_per_cell;
    }
    if (hop.op && hop.op->def().cell) own.cost_per_cell += info(*hop.op->def().cell).cost;
  }
  return work;
}

bool worth_keeping(const Dag& dag, const Hop& hop, const Work& work) {
  const auto is_matrix = [&](HopId input) { return dag[input].facts.is_matrix(); };
  if (!hop.op || !work.movable ||
      !(hop.facts.is_matrix() || std::any_of(hop.inputs.begin(), hop.inputs.end(), is_matrix)))
    return false;
  if ((hop.op->def().takes_handles && !hop.calls("toString")) || hop.calls("single cell") || hop.calls("matrix"))
    return false;
  if (hop.facts.is_scalar() || hop.facts.cells() < trifling_cells) return true;
  // What is much larger than its inputs may never have to exist whole, thanks to fusion.
  const double bytes = hop.facts.bytes();
  if (!hop.facts.is_matrix() || bytes > memory_budget() / 16 || bytes > std::max(2 * work.input_bytes, 8e6))
    return false;
  return !hop.op->def().cell || hop.facts.sparse || work.cost_per_cell > cost_of_reading;
}

}  // namespace

Dag hoist_invariants(Dag& body) {
  const std::vector<Work> work = measure(body);
  std::vector<bool> needed(body.hops.size());
  for (const Write& write : body.writes) needed[write.value] = true;
  for (const HopId id : body.required) needed[id] = true;
  std::vector<Write> kept;
  for (HopId id = body.size() - 1; id >= 0; --id) {
    if (!needed[id]) continue;
    if (worth_keeping(body, body[id], work[id]))
      kept.push_back({static_cast<Slot>(kept.size()), id});
    else
      for (const HopId input : body[id].inputs) needed[input] = true;
  }
  if (kept.empty()) return {};

  Dag once{.hops = body.hops, .writes = kept};
  once.remove_dead_hops();
  for (const Write& write : kept)
    body.hops[write.value] = {.is = Hop::Is::Hoisted, .slot = write.slot, .facts = body[write.value].facts};
  body.remove_dead_hops();
  body.rules_fired.emplace_back("loop-invariant");
  return once;
}

}  // namespace hoplop::hops
