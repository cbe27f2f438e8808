#include "hops/fusion/streams.hpp"

#include <algorithm>

namespace hoplop::hops {
namespace {

using StepIs = strip::Step::Is;

// Indexed assignment counts because it works in place: a read of the old cells that came later would force a copy.
bool is_barrier(const Hop& hop) { return hop.has_effect() || hop.calls("[]="); }

}  // namespace

Streams::Streams(const Dag& dag, bool fuse)
    : dag_(dag),
      roles_(dag.hops.size()),
      stored_(dag.hops.size(), !fuse),
      sampled_(dag.hops.size(), true),
      barriers_before_(dag.hops.size()),
      barriers_needed_(dag.hops.size()) {
  if (!fuse) return;
  int barriers = 0;
  for (HopId id = 0; id < dag.size(); ++id) {
    roles_[id] = role_of(dag, dag[id]);
    barriers_before_[id] = barriers;
    barriers += is_barrier(dag[id]);
    if (dag[id].may_fail || is_barrier(dag[id])) barriers_needed_[id] = barriers;
    for (const HopId input : dag[id].inputs)
      barriers_needed_[id] = std::max(barriers_needed_[id], barriers_needed_[input]);
  }
  for (const Write& write : dag.writes) store(write.value);
  for (const HopId id : dag.required) store(id);
  store_what_cannot_wait();
  store_what_cannot_flow();
  store_long_shared_chains();
}

bool Streams::flows(HopId user, std::size_t i) const {
  const Hop& hop = dag_[user];
  const HopId input = hop.inputs[i];
  const Role &from = roles_[input], &to = roles_[user];
  if (from.is != Role::Is::Step || !to.streams(i) || from.rows != to.rows) return false;
  if (to.on_nonzeros || sampled_[user]) {
    const bool same_shape = to.is == Role::Is::Sink || hop.facts.cols == dag_[input].facts.cols;

    return (to.is == Role::Is::Sink || to.step.is == StepIs::Cell) && same_shape && from.can_be_sampled;
  }
  if (to.is_step(StepIs::Window) && !dag_[hop.inputs[1]].facts.is_none()) return false;
  return !from.on_nonzeros && !from.only_sampled && !to.only_sampled;
}

// Users come later, so going backwards all of a hop's users are known when its turn comes.
void Streams::store_what_cannot_flow() {
  std::vector<bool> has_sparse_user(dag_.hops.size());
  for (HopId id = dag_.size() - 1; id >= 0; --id) {
    // A hop with both kinds of user is stored, so that it has one value, whichever kernel would have made it.
    if (roles_[id].is != Role::Is::Step || (has_sparse_user[id] && !sampled_[id])) store(id);
    if (stored_[id]) sampled_[id] = false;
    const bool on_nonzeros = roles_[id].on_nonzeros || sampled_[id];
    for (std::size_t i = 0; i < dag_[id].inputs.size(); ++i) {
      const HopId input = dag_[id].inputs[i];
      if (!flows(id, i)) store(input);
      if (on_nonzeros)
        has_sparse_user[input] = true;
      else
        sampled_[input] = false;
    }
  }
}

// Nothing that long is worth redoing, and finding that out for each of its users would take quadratic time.
void Streams::store_long_shared_chains() {
  constexpr int longest = 48;
  const std::vector<int> uses = dag_.count_uses();
  std::vector<int> length(dag_.hops.size());
  for (HopId id = 0; id < dag_.size(); ++id) {
    for (const HopId input : dag_[id].inputs)
      if (!stored_[input]) length[id] = std::max(length[id], length[input] + 1);
    if (length[id] > longest && uses[id] > 1 && !sampled_[id]) store(id);
  }
}

// Work is delayed until its result is used, but not past a barrier if it may fail or reads what the barrier writes.
void Streams::store_what_cannot_wait() {
  std::vector<int> barriers_at_last_use(dag_.hops.size());
  std::vector<bool> overwritten(dag_.hops.size()), urgent(dag_.hops.size());
  for (HopId id = 0; id < dag_.size(); ++id) {
    for (const HopId input : dag_[id].inputs) barriers_at_last_use[input] = barriers_before_[id];
    if (dag_[id].calls("[]=")) overwritten[dag_[id].inputs[0]] = true;
  }
  for (HopId id = 0; id < dag_.size(); ++id) {
    if (roles_[id].is != Role::Is::Step) continue;
    const auto passes_on_urgency = [&](HopId input) {
      return overwritten[input] || (urgent[input] && !stored_[input]);
    };
    urgent[id] = dag_[id].may_fail || std::any_of(dag_[id].inputs.begin(), dag_[id].inputs.end(), passes_on_urgency);
    if (urgent[id] && barriers_at_last_use[id] > barriers_before_[id]) store(id);
  }
}

}  // namespace hoplop::hops
