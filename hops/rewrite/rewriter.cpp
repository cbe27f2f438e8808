#include "hops/rewrite/rewriter.hpp"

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

}  // namespace

Dag rewrite(Dag dag) {
  const auto statements_hops = dag.size();
  dag.remove_dead_hops();
  const std::vector<int> uses = dag.count_uses();
  const std::vector<bool> inner = find_inner_products(dag, uses);
  DagBuilder builder;
  if (dag.size() < statements_hops) builder.note_rule("dead-code");
  std::vector<HopId> renamed(dag.hops.size());
  for (HopId id = 0; id < dag.size(); ++id) {
    Hop& hop = dag.hops[id];
    for (HopId& input : hop.inputs) input = renamed[input];
    HopId result = hop.op ? builder.call(*hop.op, hop.inputs, hop.where) : builder.leaf(hop);
    if (is_product(hop) && !inner[id] && is_product(builder[result])) result = in_cheapest_order(builder, result);
    builder.add_uses(result, uses[id]);
    renamed[id] = result;
  }
  Dag result = std::move(builder.dag());
  for (const Write& write : dag.writes) result.writes.push_back({write.slot, renamed[write.value]});
  for (const HopId id : dag.required) result.required.push_back(renamed[id]);
  result.remove_dead_hops();
  return result;
}

}  // namespace hoplop::hops
