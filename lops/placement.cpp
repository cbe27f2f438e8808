#include "lops/placement.hpp"

#include <algorithm>

#include "hops/analysis.hpp"
#include "lops/cluster.hpp"

namespace hoplop::lops {
namespace {

using hops::Facts;

bool can_travel(const Facts& x) { return x.is_none() || x.is_scalar() || x.is_matrix(); }

bool is_small(const Facts& x) {
  constexpr double most_bytes = 1 << 21;
  return can_travel(x) && x.bytes() <= most_bytes;
}

bool passes_handles(const Lop& lop) {
  return !lop.fused && (!lop.op || (!lop.input_facts.empty() &&
                                    takes_handles(*lop.op, lop.input_facts[0].type == Facts::Type::List)));
}

// Whether every rank may do this CP work for itself, which spares ending one job and starting another.
bool can_be_repeated(const Lop& lop) {
  if (!lop.method.empty()) return false;
  if (lop.op && !hops::is_pure(*lop.op, lop.input_facts)) return false;
  const auto suits = [&](const Facts& x) { return is_small(x) || (x.remote && passes_handles(lop)); };
  return std::ranges::all_of(lop.input_facts, suits) && std::ranges::all_of(lop.output_facts, suits);
}

// A LOP that has an effect, or reads a small piece, stays apart: the cluster looks at its real inputs first.
bool belongs_in_job(const Lop& lop) {
  if (lop.is_piecewise && lop.name() != "[]=") return false;
  return !lop.method.empty() && (!lop.op || lop.op->def().effect < hops::Effect::Ordered) &&
         std::ranges::all_of(lop.input_facts, can_travel);
}

// Where the job that starts with the first of these LOPs ends.
std::size_t length_of_job(std::span<const Lop> lops) {
  std::size_t length = 0;
  for (std::size_t i = 0; i < lops.size(); ++i) {
    if (belongs_in_job(lops[i]))
      length = i + 1;
    else if (i == 0 || !can_be_repeated(lops[i]))
      break;
  }
  return length;
}

}  // namespace

void Placement::place(Lop& lop) {
  for (std::size_t i = 0; i < lop.inputs.size(); ++i)
    if (const auto known = is_remote_.find(lop.inputs[i].place()); known != is_remote_.end())
      lop.input_facts[i].remote = known->second;
  for (Facts& output : lop.output_facts)
    output.remote = output.is_matrix() && passes_handles(lop) && lop.input_facts[0].remote;
  if (cluster->has_form(lop)) cluster->place(lop);
  for (std::size_t i = 0; i < lop.outputs.size(); ++i) is_remote_[lop.outputs[i].place()] = lop.output_facts[i].remote;
}

LopList Placement::operator()(LopList list) {
  if (!cluster) return list;
  for (Lop& lop : list.lops) place(lop);
  std::vector<Lop> packed;
  for (std::span<Lop> rest = list.lops; !rest.empty();) {
    const std::size_t length = length_of_job(rest);
    if (length == 0 && cluster->has_form(rest[0])) rest[0].job = job_of(rest[0]);
    packed.push_back(length > 0 ? pack(rest.first(length)) : std::move(rest[0]));
    rest = rest.subspan(std::max<std::size_t>(length, 1));
  }
  list.lops = std::move(packed);
  return list;
}

}  // namespace hoplop::lops
