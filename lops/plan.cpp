#include "lops/plan.hpp"

#include <algorithm>

#include "hops/rewrite/invariants.hpp"
#include "hops/rewrite/rewriter.hpp"
#include "hops/segment.hpp"
#include "lops/cluster.hpp"
#include "lops/explain.hpp"
#include "lops/placement.hpp"
#include "lops/profile.hpp"
#include "lops/settings.hpp"
#include "lops/statistics.hpp"

namespace hoplop::lops {
namespace {

// The invariants that each plan of a loop has computed since the loop was entered.
struct LoopMemo final : Object {
  static constexpr Kind kind = Kind::Internal;
  std::vector<std::pair<const Plan*, std::vector<Value>>> entries;
};

// Code on scalars and single cells runs the same whatever the matrices are like.
bool sizes_matter(const hops::Dag& dag) {
  const auto works_on_matrices = [&](const hops::Hop& hop) {
    if (!hop.op || hop.calls("single cell") || hop.calls("nrow") || hop.calls("ncol")) return false;
    return std::any_of(hop.inputs.begin() + hop.calls("[]="), hop.inputs.end(),
                       [&](hops::HopId id) { return dag[id].facts.is_matrix(); });
  };
  return dag.relies_on_exact_sizes || std::any_of(dag.hops.begin(), dag.hops.end(), works_on_matrices);
}

bool has_unused_result(const hops::Dag& dag) {
  const std::vector<int> uses = dag.count_uses();
  for (hops::HopId id = 0; id < dag.size(); ++id)
    if (dag[id].op && uses[id] == 0 && !dag[id].has_effect()) return true;
  return false;
}

std::vector<hops::Slot> never_read(const hops::Dag& dag, std::vector<hops::Slot> slots) {
  const std::vector<int> uses = dag.count_uses();
  for (hops::HopId id = 0; id < dag.size(); ++id)
    if (dag[id].is == hops::Hop::Is::Read && uses[id] > 0) std::erase(slots, dag[id].slot);
  return slots;
}

}  // namespace

Plan::Plan(const hops::Block& block, std::size_t begin, const Value* frame, Assumes assumes)
    : loop_memo_(block.loop_memo) {
  const ProfiledTask profiled(planning_site, block.statements[begin].terms.back().where);
  const bool optimize = settings().optimize;
  hops::Segment segment = hops::build_segment(block, begin, frame, assumes == Assumes::Shapes, optimize);
  end_ = segment.end;
  // Dead code is judged safe by its shapes, so what is dropped counts too.
  const bool drops_code = has_unused_result(segment.dag);
  hops::Dag dag = optimize ? hops::rewrite(std::move(segment.dag)) : std::move(segment.dag);
  const bool has_remote = std::ranges::any_of(segment.read, [&](hops::Slot slot) { return is_remote(frame[slot]); });
  guards_ =
      Guards(dag, segment.read, frame, sizes_matter(dag) || drops_code || has_remote ? assumes : Assumes::KindsOnly);

  const hops::Dag once = optimize && loop_memo_ != hops::no_slot ? hops::hoist_invariants(dag) : hops::Dag{};
  hoisted_count_ = once.writes.size();
  Placement place;
  once_ = place(lower(once, Operand::In::Hoisted, {}, optimize));
  body_ = place(lower(dag, Operand::In::Variable, segment.spent, optimize, once_.constants));
  unread_ = never_read(dag, segment.spent);
  std::erase_if(unread_, [&](hops::Slot slot) { return frame[slot].is_number(); });
  explain_plan(block, {begin, end_}, {once, once_}, {dag, body_});
}

Plan::Invariants Plan::invariants(Value* frame) const {
  if (frame[loop_memo_].is_none()) frame[loop_memo_] = LoopMemo();
  auto& entries = frame[loop_memo_].as_mutable<LoopMemo>().entries;
  for (auto& [plan, values] : entries)
    if (plan == this) return {values.data(), false};
  return {entries.emplace_back(this, hoisted_count_).second.data(), true};
}

}  // namespace hoplop::lops
