#include "hops/fusion/planner.hpp"

#include <algorithm>
#include <set>

#include "hops/fusion/streams.hpp"

namespace hoplop::hops {
namespace {

// Costs for each cell, in the units of the cell operators' costs.
constexpr double cost_of_reading = 4;
constexpr double cost_of_writing = 8;
// These bound the time to plan, and the temporaries of one pass.
constexpr std::size_t most_outputs = 24;
constexpr int most_candidates = 16;

struct Group {
  std::set<HopId> members;
  std::set<HopId> inputs;
  std::vector<HopId> outputs;
};

class Planner {
 public:
  Planner(const Dag& dag, bool fuse) : dag_(dag), streams_(dag, fuse) {}

  std::vector<Unit> plan() {
    do form_groups();
    while (store_costly_repeats());
    return in_running_order();
  }

 private:
  // The hop with all that streams into it.
  Group cone_of(HopId output) const {
    Group cone{.members = {output}, .outputs = {output}};
    for (std::vector<HopId> pending = {output}; !pending.empty();) {
      const Hop& hop = dag_[pending.back()];
      pending.pop_back();
      for (const HopId input : hop.inputs)
        if (streams_.is_stored(input))
          cone.inputs.insert(input);
        else if (cone.members.insert(input).second)
          pending.push_back(input);
    }
    return cone;
  }

  bool walks_dense_rows(HopId output) const {
    const Role& role = streams_.role(output);
    return role.is != Role::Is::Unfusable && !role.on_nonzeros && !role.only_sampled;
  }

  // Whether one pass for both would read or compute less.
  bool share_data(const Group& group, const Group& cone) const {
    const Index rows = streams_.role(cone.outputs[0]).rows;
    const auto is_shared = [&](HopId id) {
      return dag_[id].facts.is_matrix() && dag_[id].facts.rows == rows &&
             (group.members.contains(id) || group.inputs.contains(id));
    };
    return std::any_of(cone.inputs.begin(), cone.inputs.end(), is_shared) ||
           std::any_of(cone.members.begin(), cone.members.end(), is_shared);
  }

  // Whether the cone needs a result of the group whole, directly or through other groups.
  bool waits_for(const Group& cone, int group) const {
    std::vector<HopId> pending;
    for (const HopId member : cone.members)
      for (std::size_t i = 0; i < dag_[member].inputs.size(); ++i) {
        const HopId input = dag_[member].inputs[i];
        if (cone.inputs.contains(input) && !(group_of_[input] == group && streams_.flows(member, i)))
          pending.push_back(input);
      }
    for (std::set<int> seen; !pending.empty();) {
      const int other = group_of_[pending.back()];
      pending.pop_back();
      if (other == group) return true;
      if (other < 0 || groups_[other].outputs.back() < groups_[group].outputs.front() || !seen.insert(other).second)
        continue;
      pending.insert(pending.end(), groups_[other].inputs.begin(), groups_[other].inputs.end());
    }
    return false;
  }

  int group_to_join(const Group& cone) const {
    const HopId output = cone.outputs[0];
    if (!walks_dense_rows(output)) return -1;
    int candidates = 0;
    for (auto index = passes_.rbegin(); index != passes_.rend() && candidates++ < most_candidates; ++index) {
      const Group& group = groups_[*index];
      const HopId first = group.outputs[0];
      if (streams_.role(first).rows == streams_.role(output).rows && group.outputs.size() < most_outputs &&
          streams_.may_run_with(output, first) && share_data(group, cone) && !waits_for(cone, *index))
        return *index;
    }
    return -1;
  }

  void form_groups() {
    groups_.clear();
    passes_.clear();
    group_of_.assign(dag_.hops.size(), -1);
    for (HopId id = 0; id < dag_.size(); ++id) {
      if (!dag_[id].op || !streams_.is_stored(id)) continue;
      Group cone = cone_of(id);
      const int joined = group_to_join(cone);
      group_of_[id] = joined >= 0 ? joined : static_cast<int>(groups_.size());
      if (joined < 0) {
        if (walks_dense_rows(id)) passes_.push_back(group_of_[id]);
        groups_.push_back(std::move(cone));
        continue;
      }
      Group& group = groups_[joined];
      group.members.merge(cone.members);
      group.outputs.push_back(id);
      for (const HopId input : cone.inputs)
        if (group_of_[input] != joined) group.inputs.insert(input);
    }
  }

  // For each row.
  double cost_to_recompute(const Group& cone) const {
    const Index rows = streams_.role(cone.outputs[0]).rows;
    double cost = 0;
    for (const HopId member : cone.members) {
      const Role& role = streams_.role(member);
      if (role.is_step(strip::Step::Is::Product)) return infinity;
      const Facts& widest =
          role.is_step(strip::Step::Is::RowAggregate) ? dag_[dag_[member].inputs[0]].facts : dag_[member].facts;
      cost += info(role.step.cell).cost * static_cast<double>(widest.cols);
    }
    for (const HopId input : cone.inputs)
      if (const Facts& x = dag_[input].facts; x.is_matrix() && x.rows >= rows)
        cost += cost_of_reading * static_cast<double>(std::min(x.cols, 2 * dag_[cone.outputs[0]].facts.cols));
    return cost;
  }

  // A temporary that several passes need is either redone in each or stored by the first.
  bool store_costly_repeats() {
    std::vector<int> passes(dag_.hops.size()), dense_passes(dag_.hops.size());
    for (const Group& group : groups_)
      for (const HopId member : group.members) {
        ++passes[member];
        dense_passes[member] += !streams_.role(group.outputs[0]).on_nonzeros;
      }
    // The question arises where the passes part: further up, a hop shares the fate of its user.
    std::vector<int> passes_of_user(dag_.hops.size());
    for (HopId id = 0; id < dag_.size(); ++id)
      for (const HopId input : dag_[id].inputs) passes_of_user[input] = std::max(passes_of_user[input], passes[id]);
    bool changed = false;
    for (HopId id = 0; id < dag_.size(); ++id) {
      if (passes[id] < 2 || passes[id] == passes_of_user[id] || streams_.is_stored(id)) continue;
      if (dense_passes[id] == 0 && !dag_[id].facts.sparse) continue;  // Whole, it may not even fit in memory.
      const Group cone = cone_of(id);
      const auto cols = static_cast<double>(dag_[id].facts.cols), repeats = static_cast<double>(passes[id] - 1);
      if (dag_[id].facts.sparse ||
          repeats * cost_to_recompute(cone) > (cost_of_writing + repeats * cost_of_reading) * cols) {
        streams_.store(id);
        changed = true;
      }
    }
    return changed;
  }

  // Program order, except that a group pulls in front of itself what its later members need.
  std::vector<Unit> in_running_order() const {
    std::vector<Unit> units;
    units.reserve(groups_.size());
    std::vector<bool> done(groups_.size());
    for (int next = 0; next < std::ssize(groups_); ++next) {
      for (std::vector<int> pending = {next}; !pending.empty();) {
        const int index = pending.back();
        const Group& group = groups_[index];
        const std::size_t waiting = pending.size();
        for (auto input = group.inputs.rbegin(); !done[index] && input != group.inputs.rend(); ++input)
          if (group_of_[*input] >= 0 && !done[group_of_[*input]]) pending.push_back(group_of_[*input]);
        if (pending.size() > waiting) continue;
        pending.pop_back();
        if (done[index]) continue;
        done[index] = true;
        units.push_back(
            {{group.members.begin(), group.members.end()}, group.outputs, {group.inputs.begin(), group.inputs.end()}});
      }
    }
    return units;
  }

  const Dag& dag_;
  Streams streams_;
  std::vector<Group> groups_;
  std::vector<int> passes_;    // The groups that others may join.
  std::vector<int> group_of_;  // For each stored hop, the group that makes it.
};

}  // namespace

std::vector<Unit> plan_units(const Dag& dag, bool fuse) { return Planner(dag, fuse).plan(); }

}  // namespace hoplop::hops
