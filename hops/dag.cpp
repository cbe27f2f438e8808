#include "hops/dag.hpp"

#include <algorithm>

#include "hops/analysis.hpp"

namespace hoplop::hops {

HopId Dag::add(Hop hop) {
  hops.push_back(std::move(hop));
  return size() - 1;
}

HopId Dag::add_literal(Value value) {
  Hop& hop = hops.emplace_back();
  hop.is = Hop::Is::Literal;
  hop.invariant = true;
  hop.facts = Facts::of(value);
  hop.facts.sample = std::move(value);
  hop.facts.exact = true;
  return size() - 1;
}

HopId Dag::add_call(const Operator& op, std::vector<HopId> inputs, Location where) {
  std::vector<Facts> in;
  in.reserve(inputs.size());
  for (const HopId input : inputs) in.push_back(hops[input].facts);
  const bool pure = is_pure(op, in);
  Hop hop{.op = &op, .inputs = std::move(inputs), .where = where, .facts = facts_of_call(op, in, pure), .pure = pure};
  hop.may_fail = may_fail(op, in, hop.facts);
  hop.invariant =
      hop.pure && std::all_of(hop.inputs.begin(), hop.inputs.end(), [&](HopId id) { return hops[id].invariant; });
  return add(std::move(hop));
}

std::vector<int> Dag::count_uses() const {
  std::vector<int> uses(hops.size());
  for (const Hop& hop : hops)
    for (const HopId input : hop.inputs) ++uses[input];
  for (const Write& write : writes) ++uses[write.value];
  return uses;
}

void Dag::remove_dead_hops() {
  std::vector<bool> needed(hops.size());
  for (const Write& write : writes) needed[write.value] = true;
  for (const HopId id : required) needed[id] = true;
  for (HopId id = size() - 1; id >= 0; --id)
    if (needed[id])
      for (const HopId input : hops[id].inputs) needed[input] = true;

  std::vector<HopId> renamed(hops.size(), no_hop);
  HopId kept = 0;
  for (HopId id = 0; id < size(); ++id) {
    if (!needed[id]) continue;
    for (HopId& input : hops[id].inputs) input = renamed[input];
    if (kept != id) hops[kept] = std::move(hops[id]);
    renamed[id] = kept++;
  }
  hops.resize(kept);
  for (Write& write : writes) write.value = renamed[write.value];
  for (HopId& id : required) id = renamed[id];
}

double Dag::memory_estimate(HopId id) const {
  double bytes = hops[id].facts.bytes() + hops[id].facts.scratch_bytes;
  for (const HopId input : hops[id].inputs) bytes += hops[input].facts.bytes();
  return bytes;
}

}  // namespace hoplop::hops
