#include "lops/guards.hpp"

#include <algorithm>
#include <bit>

#include "hops/analysis.hpp"
#include "runtime/value/list.hpp"

namespace hoplop::lops {
namespace {

using hops::Hop;
using hops::HopId;

// 0 and 1 stand for themselves, and each further class spans a factor of four.
Index size_class(Index size) { return size <= 1 ? size : 1 + std::bit_width(static_cast<std::uint64_t>(size)) / 2; }

// Whether the shape of this matrix was worked out from what input `i`, a number or a list, holds on this run.
bool takes_size_from(const hops::Dag& dag, const Hop& hop, std::size_t i) {
  const hops::Facts& source = dag[hop.inputs[i]].facts;
  if (source.exact || source.sample.is_none() || hop.op->def().cell) return false;
  std::vector<hops::Facts> in;
  for (const HopId input : hop.inputs) in.push_back(dag[input].facts);
  in[i].sample = {};
  return !hop.op->infer(in).has_shape();
}

// The variables, other than matrices, from which the planner took sizes.
std::vector<hops::Slot> size_sources(const hops::Dag& dag) {
  constexpr std::size_t most_parameters = 8;  // Beyond that, a call only lists its parts.
  std::vector<hops::Slot> slots;
  std::vector<bool> gives_size(dag.hops.size());
  for (HopId id = dag.size() - 1; id >= 0; --id) {
    const Hop& hop = dag[id];
    if (gives_size[id] && hop.is == Hop::Is::Read) slots.push_back(hop.slot);
    const bool is_sized = hop.facts.is_matrix() && hop.facts.has_shape() && hop.inputs.size() <= most_parameters;
    for (std::size_t i = 0; i < hop.inputs.size(); ++i)
      if (!dag[hop.inputs[i]].facts.is_matrix() && (gives_size[id] || (is_sized && takes_size_from(dag, hop, i))))
        gives_size[hop.inputs[i]] = true;
  }
  return slots;
}

// A digest of the size classes and formats of the entries that the planner may have looked at.
Index digest_of(const List& list) {
  std::uint64_t digest = 0;
  if (list.entries.size() > hops::most_peeked_entries) return -1;
  for (const Value& entry : list.entries) {
    const Matrix* x = entry.is_matrix() ? &entry.matrix() : nullptr;
    const Index traits =
        x ? ((size_class(x->rows()) * 64 + size_class(x->cols())) * 2 + x->is_sparse()) * 2 + x->is_remote() : 0;
    digest = digest * 1000003 + static_cast<std::uint64_t>(traits);
  }
  return static_cast<Index>(digest);
}

[[gnu::always_inline]] inline Guards::Size size_of(const Value& value, Assumes assumes) {
  if (value.kind() == Kind::List) return {digest_of(value.as<List>())};
  // Coarsely, as such a number is often a loop counter.
  if (value.is_number()) return {size_class(std::max<Index>(truncate_to_integer(value.number()), 2)) / 2};
  if (!value.is_matrix()) return {};
  const bool exact = assumes == Assumes::Shapes;
  const auto seen = [&](Index size) { return exact ? size : assumes == Assumes::SizeClasses ? size_class(size) : 0; };
  const Matrix& x = value.matrix();
  return {seen(x.rows()), seen(x.cols()), x.is_remote() ? x.remote().is_sparse() : x.is_sparse(), x.is_remote(), exact};
}

}  // namespace

Guards::Guards(const hops::Dag& dag, std::span<const hops::Slot> read, const Value* frame, Assumes assumes) {
  const auto watch_size = [&](hops::Slot slot) { sizes_.push_back({slot, assumes, size_of(frame[slot], assumes)}); };
  for (const hops::Slot slot : read) {
    kinds_.push_back({slot, frame[slot].kind()});
    if (frame[slot].is_matrix() && assumes != Assumes::KindsOnly) watch_size(slot);
  }
  if (assumes != Assumes::Formats) std::ranges::for_each(size_sources(dag), watch_size);
}

bool Guards::SizeGuard::holds(const Value* frame) const { return size_of(frame[slot], assumes) == size; }

bool Guards::hold(const Value* frame) const {
  return hold_but_for_matrices(frame) &&
         std::ranges::all_of(sizes_, [&](const SizeGuard& guard) { return guard.holds(frame); });
}

bool Guards::hold_but_for_matrices(const Value* frame) const {
  const auto same_kind = [&](const KindGuard& guard) { return frame[guard.slot].kind() == guard.kind; };
  const auto same_size = [&](const SizeGuard& guard) { return frame[guard.slot].is_matrix() || guard.holds(frame); };
  return std::ranges::all_of(kinds_, same_kind) && std::ranges::all_of(sizes_, same_size);
}

}  // namespace hoplop::lops
