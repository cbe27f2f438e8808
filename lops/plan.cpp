#include "lops/plan.hpp"

#include <algorithm>
#include <bit>

#include "hops/rewrite/invariants.hpp"
#include "hops/rewrite/rewriter.hpp"
#include "hops/segment.hpp"
#include "lops/cluster.hpp"
#include "lops/explain.hpp"
#include "lops/placement.hpp"
#include "lops/settings.hpp"

namespace hoplop::lops {
namespace {

// The invariants that each plan of a loop has computed since the loop was entered.
struct LoopMemo final : Object {
  static constexpr Kind kind = Kind::Internal;
  std::vector<std::pair<const Plan*, std::vector<Value>>> entries;
};

// 0 and 1 stand for themselves, and each further class spans a factor of four.
Index size_class(Index size) { return size <= 1 ? size : 1 + std::bit_width(static_cast<std::uint64_t>(size)) / 2; }

// Code on scalars and single cells runs the same whatever the matrices are like.
bool sizes_matter(const hops::Dag& dag) {
  const auto works_on_matrices = [&](const hops::Hop& hop) {
    if (!hop.op || hop.calls("single cell") || hop.calls("nrow") || hop.calls("ncol")) return false;
    return std::any_of(hop.inputs.begin() + hop.calls("[]="), hop.inputs.end(),
                       [&](hops::HopId id) { return dag[id].facts.is_matrix(); });
  };
  return dag.relies_on_exact_sizes || std::any_of(dag.hops.begin(), dag.hops.end(), works_on_matrices);
}

}  // namespace

Plan::Plan(const hops::Block& block, std::size_t begin, const Value* frame, Assumes assumes)
    : assumes_(assumes), loop_memo_(block.loop_memo) {
  hops::Segment segment = hops::build_segment(block, begin, frame, assumes == Assumes::Shapes);
  end_ = segment.end;
  const bool optimize = settings().optimize;
  // Dead code is judged safe by its shapes, so what is dropped counts too.
  const auto is_unused_matrix = [&, uses = segment.dag.count_uses()](const hops::Hop& hop) {
    return hop.op && uses[&hop - segment.dag.hops.data()] == 0 && !hop.has_effect();
  };
  const bool has_dead_code = std::any_of(segment.dag.hops.begin(), segment.dag.hops.end(), is_unused_matrix);
  hops::Dag dag = optimize ? hops::rewrite(std::move(segment.dag)) : std::move(segment.dag);
  const bool has_remote =
      std::any_of(segment.read.begin(), segment.read.end(), [&](hops::Slot slot) { return is_remote(frame[slot]); });
  if (!sizes_matter(dag) && !has_dead_code && !has_remote) assumes_ = Assumes::KindsOnly;
  for (const hops::Slot slot : segment.read) {
    kinds_.push_back({slot, frame[slot].kind()});
    if (frame[slot].is_matrix() && assumes_ != Assumes::KindsOnly)
      matrices_.push_back({slot, traits_of(frame[slot].matrix())});
  }

  const hops::Dag once = optimize && loop_memo_ != hops::no_slot ? hops::hoist_invariants(dag) : hops::Dag{};
  hoisted_count_ = once.writes.size();
  Placement place;
  once_ = Code(place(lower(once, Operand::In::Hoisted, {}, optimize)));
  body_ = Code(place(lower(dag, Operand::In::Variable, segment.spent, optimize)));

  const std::vector<int> uses = dag.count_uses();
  for (const hops::Slot slot : segment.spent) {
    const auto reads_it = [&](const hops::Hop& hop) {
      return hop.is == hops::Hop::Is::Read && hop.slot == slot && uses[&hop - dag.hops.data()] > 0;
    };
    if (!frame[slot].is_number() && std::none_of(dag.hops.begin(), dag.hops.end(), reads_it)) unread_.push_back(slot);
  }
  is_plain_ = unread_.empty() && once_.empty();
  explain_plan(block, {begin, end_}, {once, once_.list()}, {dag, body_.list()});
}

Plan::MatrixTraits Plan::traits_of(const Matrix& x) const {
  const auto seen = [&](Index size) {
    return assumes_ == Assumes::Shapes ? size : assumes_ == Assumes::SizeClasses ? size_class(size) : 0;
  };
  return {seen(x.rows()), seen(x.cols()), x.is_remote() ? x.remote().is_sparse() : x.is_sparse(), x.is_remote()};
}

bool Plan::matrices_suit(const Value* frame) const {
  return std::all_of(matrices_.begin(), matrices_.end(),
                     [&](const MatrixGuard& guard) { return traits_of(frame[guard.slot].matrix()) == guard.traits; });
}

Value* Plan::hoisted_values(Value* frame) const {
  if (frame[loop_memo_].is_none()) frame[loop_memo_] = LoopMemo();
  auto& entries = frame[loop_memo_].as_mutable<LoopMemo>().entries;
  for (auto& [plan, values] : entries)
    if (plan == this) return values.data();
  std::vector<Value> values(hoisted_count_);
  once_.run(frame, values.data());
  return entries.emplace_back(this, std::move(values)).second.data();
}

void Plan::run_with_preparations(Value* frame) const {
  Value* hoisted = once_.empty() ? nullptr : hoisted_values(frame);
  for (const hops::Slot slot : unread_) frame[slot] = {};
  body_.run(frame, hoisted);
}

}  // namespace hoplop::lops
