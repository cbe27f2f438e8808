#pragma once

#include <map>
#include <string>
#include <tuple>

#include "hops/rewrite/pattern.hpp"

namespace hoplop::hops {

// Builds a DAG in which every hop is simplified as it is added, and no hop stands twice.
class DagBuilder {
 public:
  // Without `simplify` it only merges equal hops.
  explicit DagBuilder(bool simplify) : simplify_(simplify) {}

  HopId literal(const Value& value);
  HopId call(const Operator& op, std::vector<HopId> inputs, Location where);
  HopId call(std::string_view name, std::vector<HopId> inputs, Location where) {
    return call(get_operator(name), std::move(inputs), where);
  }
  // A hop that is no call.
  HopId leaf(const Hop& hop);

  const Hop& operator[](HopId id) const { return dag_[id]; }
  Dag& dag() { return dag_; }

  // Rules ask whether a value has other users, most of which are not built yet: the caller announces them.
  void add_uses(HopId id, int count) { uses_[id] += count; }
  // Whether a hop may be merged into the user that is being built.
  bool can_absorb(HopId id) const { return uses_[id] <= 1 && !(dag_[id].may_fail && id < last_effect_); }

  void note_rule(std::string_view name);

 private:
  HopId added(HopId id);
  HopId simplified(HopId id);
  HopId folded(const Hop& hop);
  HopId without_cast(const Hop& hop);
  HopId on_unboxed_cells(const Hop& hop);
  HopId by_rule(const Hop& hop);
  HopId instantiate(const Pattern& pattern, const Match& match, Location where);

  bool simplify_;
  Dag dag_;
  std::vector<int> uses_;
  HopId last_effect_ = no_hop;
  std::map<std::tuple<Kind, std::int64_t, std::string>, HopId> literals_;
  std::map<std::pair<const Operator*, std::vector<HopId>>, HopId> calls_;
};

}  // namespace hoplop::hops
