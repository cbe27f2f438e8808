#include "hops/rewrite/rewriter.hpp"

#include <algorithm>

#include "hops/rewrite/dag_builder.hpp"
#include "hops/rewrite/product_chain.hpp"

namespace hoplop::hops {
namespace {

bool is_product(const Hop& hop) { return hop.op && hop.op->def().product; }

// The products whose only user is another product.
std::vector<bool> find_inner_products(const Dag& dag, const std::vector<int>& uses) {
  std::vector<bool> inner(dag.hops.size());
  for (const Hop& hop : dag.hops)
    if (is_product(hop))
      for (const HopId input : hop.inputs) inner[input] = uses[input] == 1;
  return inner;
}

Dag rebuild(Dag dag, bool simplify) {
  const std::vector<int> uses = dag.count_uses();
  const std::vector<bool> inner = find_inner_products(dag, uses);
  DagBuilder builder(simplify);
  builder.dag().rules_fired = dag.rules_fired;
  std::vector<HopId> renamed(dag.hops.size());
  for (HopId id = 0; id < dag.size(); ++id) {
    Hop& hop = dag.hops[id];
    for (HopId& input : hop.inputs) input = renamed[input];
    HopId result = hop.op ? builder.call(*hop.op, hop.inputs, hop.where) : builder.leaf(hop);
    const bool ends_chain = is_product(hop) && !inner[id] && is_product(builder[result]);
    if (simplify && ends_chain) result = in_cheapest_order(builder, result);
    builder.add_uses(result, uses[id]);
    renamed[id] = result;
  }
  Dag result = std::move(builder.dag());
  for (const Write& write : dag.writes) result.writes.push_back({write.slot, renamed[write.value]});
  for (const HopId id : dag.required) result.required.push_back(renamed[id]);
  result.remove_dead_hops();
  return result;
}

}  // namespace

Dag rewrite(Dag dag) {
  const HopId as_written = dag.size();
  dag.remove_dead_hops();
  if (dag.size() < as_written) dag.rules_fired.emplace_back("dead-code");
  // A product that is written twice must be seen as one with two uses. Else a rule could compute part of it by
  // another kernel, whose last bits differ.
  if (std::ranges::count_if(dag.hops, is_product) > 1) dag = rebuild(std::move(dag), false);
  return rebuild(std::move(dag), true);
}

}  // namespace hoplop::hops
