#include "interpreter/check/memory_estimate.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "hops/rewrite/invariants.hpp"
#include "hops/rewrite/rewriter.hpp"
#include "interpreter/syntax/source_map.hpp"
#include "lops/lowering.hpp"
#include "lops/settings.hpp"
#include "runtime/base/budget.hpp"
#include "runtime/base/scratch.hpp"

namespace hoplop::check {
namespace {

constexpr double least_bytes = 1e6;  // Less than this is not worth a plan, or a word.

// Such an operator writes its result over an input that nothing else needs.
bool works_in_place(const lops::Lop& lop) { return lop.fused || !lop.op || lop.op->def().cell || lop.name() == "[]="; }

bool keeps_inputs(const lops::Lop& lop) {
  return !lop.op ? !lop.fused : lop.output_facts[0].type == hops::Facts::Type::List && lop.name().ends_with("list");
}

// With those that compute a loop's invariants first.
std::vector<lops::Lop> plan(hops::Dag dag, std::span<const hops::Slot> spent, bool is_in_loop) {
  const bool optimize = lops::settings().optimize;
  if (optimize) dag = hops::rewrite(std::move(dag));
  const hops::Dag once = optimize && is_in_loop ? hops::hoist_invariants(dag) : hops::Dag();
  std::vector<lops::Lop> all = lops::lower(once, lops::Operand::In::Hoisted, {}, optimize).lops;
  std::ranges::move(lops::lower(dag, lops::Operand::In::Variable, spent, optimize).lops, std::back_inserter(all));
  return all;
}

std::string describe_place(Location where) {
  const std::vector<SourceLine> lines = source_map().lines_of(where);
  const auto own = std::ranges::find_if(lines, [](const SourceLine& line) { return !line.file->is_bundled; });
  return source_map().describe(own == lines.end() ? where : own->place);
}

// A budget that the user chose is kept even if nothing can spill.
std::string_view fate_beyond_budget(double bytes) {
  if (!can_hold(bytes)) return "run out of memory";
  if (bytes - resident_budget() <= scratch_room()) return "spill to disk";
  return budget_is_set() ? "run out of memory" : "go beyond it, as it cannot spill";
}

}  // namespace

double MemoryEstimate::bytes_in_use() const {
  std::map<std::int64_t, double> storages;
  for (const Variables* frame : frames_)
    for (const auto& [slot, variable] : frame->entries())
      if (variable.bytes > 0) storages[variable.storage] = variable.bytes;
  double bytes = 0;
  for (const auto& storage : storages) bytes += storage.second;
  return bytes;
}

double MemoryEstimate::bytes_freed_with(hops::Slot slot) const {
  const Known& variable = (*frames_.back())[slot];
  if (variable.bytes == 0) return 0;
  std::ptrdiff_t owners = 0;
  for (const Variables* frame : frames_)
    for (const auto& entry : frame->entries()) owners += entry.second.storage == variable.storage;
  return owners == 1 ? variable.bytes : 0;
}

void MemoryEstimate::add_moment(double bytes, Location where) {
  bytes += (workers.count - 1) * std::max(0.0, bytes - workers.shared_bytes);
  if (bytes <= peak_ || where == Location::Unknown) return;
  peak_ = bytes;
  peak_place_ = where;
}

void MemoryEstimate::add_plan(hops::Dag dag, std::vector<hops::Slot> spent, bool is_in_loop, Location call) {
  const auto is_file = [&](const hops::Hop& hop) {
    return hop.is == hops::Hop::Is::Read && std::cmp_greater_equal(hop.slot, frames_.back()->slots());
  };
  const auto takes_memory = [&](const hops::Hop& hop) {
    return (hop.op || is_file(hop)) && bytes_of(hop.facts) + hop.facts.scratch_bytes > least_bytes / 16;
  };
  if (std::ranges::none_of(dag.hops, takes_memory)) return;
  const auto shown = [&](Location where) { return call == Location::Unknown ? where : call; };
  std::map<lops::Operand::Place, double> owned;  // What is freed when the value at a place is taken.
  for (const hops::Slot slot : spent) owned[{lops::Operand::In::Variable, slot}] = bytes_freed_with(slot);
  double in_use = bytes_in_use();
  for (const hops::Hop& hop : dag.hops) {
    if (!is_file(hop)) continue;
    in_use += owned[{lops::Operand::In::Variable, spent.emplace_back(hop.slot)}] = bytes_of(hop.facts);
    add_moment(in_use, shown(hop.where));
  }
  for (const lops::Lop& lop : plan(std::move(dag), spent, is_in_loop)) {
    double freed = 0, made = 0;
    for (const lops::Operand input : lop.inputs)
      if (input.last_use) freed += std::exchange(owned[input.place()], 0);
    for (std::size_t i = 0; i < lop.outputs.size(); ++i)
      made += owned[lop.outputs[i].place()] = keeps_inputs(lop) ? freed : bytes_of(lop.output_facts[i]);
    const double scratch =
        lop.op && std::isfinite(lop.output_facts[0].scratch_bytes) ? lop.output_facts[0].scratch_bytes : 0;
    const double reused = works_in_place(lop) || keeps_inputs(lop) ? std::min(freed, made) : 0;
    add_moment(in_use + made - reused + scratch, shown(lop.where));
    in_use += made - freed;
  }
}

void MemoryEstimate::add_unknown_size(Location where) {
  if (first_unknown_ == Location::Unknown) first_unknown_ = where;
}

std::string MemoryEstimate::describe() const {
  const bool is_whole = first_unknown_ == Location::Unknown;
  std::string text = peak_ < least_bytes
                         ? fmt::format("Memory: under 1 MB{}", is_whole ? "" : " where sizes are known")
                         : fmt::format("Memory: about {}{}, at {}", describe_bytes(peak_),
                                       is_whole ? "" : " where sizes are known", describe_place(peak_place_));
  if (!is_whole) text += fmt::format("\n  Sizes are unknown until the run from {} on.", describe_place(first_unknown_));
  if (peak_ > resident_budget())
    text += fmt::format("\n  That is more than the budget of {} here. One process would {}.",
                        describe_bytes(resident_budget()), fate_beyond_budget(peak_));
  return text + '\n';
}

}  // namespace hoplop::check
