#include "interpreter/check/known.hpp"

#include <algorithm>
#include <bit>
#include <tuple>

#include "runtime/value/list.hpp"

namespace hoplop::check {
namespace {

using hops::Facts;
using hops::unknown;
using Type = Facts::Type;

bool is_same(const Value& a, const Value& b) {
  if (a.kind() != b.kind()) return false;
  if (a.kind() == Kind::List) return &a.as<List>() == &b.as<List>();
  if (a.kind() == Kind::Double) return std::bit_cast<std::uint64_t>(a.real()) == std::bit_cast<std::uint64_t>(b.real());
  return a.is_string() ? a.text() == b.text() : a.is_none() || a.integer() == b.integer();
}

Type common_type(const Facts& a, const Facts& b) {
  if (a.type == b.type) return a.type;
  if (a.is_number() && b.is_number()) return Type::Number;
  return a.is_scalar() && b.is_scalar() ? Type::Scalar : Type::Unknown;
}

Facts common_facts(const Facts& a, const Facts& b) {
  Facts both{.type = common_type(a, b)};
  if (a.type != b.type) return both;
  both.rows = a.rows == b.rows ? a.rows : unknown;
  both.cols = a.cols == b.cols ? a.cols : unknown;
  both.sparse = a.sparse && b.sparse;
  both.nonzeros = a.nonzeros == b.nonzeros ? a.nonzeros : unknown;
  if (is_same(a.sample, b.sample)) both.sample = a.sample;
  return as_exact(std::move(both));
}

bool join_one(Known& into, const Known& other) {
  if (into.is_unset() || other.is_unset()) {
    const bool changes = into.is_unset() ? !other.is_unset() : !into.may_be_unset;
    if (into.is_unset()) into = other;
    into.may_be_unset = !into.is_unset();
    return changes;
  }
  const auto summary = [](const Known& x) {
    return std::tuple(x.facts.type, x.facts.rows, x.facts.cols, x.facts.sparse, x.facts.nonzeros, x.facts.sample.kind(),
                      x.may_be_unset);
  };
  const auto before = summary(into);
  into.facts = common_facts(into.facts, other.facts);
  into.may_be_unset |= other.may_be_unset;
  into.bytes = std::max(into.bytes, other.bytes);
  return summary(into) != before;
}

}  // namespace

Known Known::of(Facts facts) {
  static std::int64_t last_storage = 0;
  const double bytes = bytes_of(facts);
  return {as_exact(std::move(facts)), false, bytes, ++last_storage};
}

void Known::forget_sample() {
  facts.sample = {};
  facts = as_exact(std::move(facts));
}

Facts as_exact(Facts facts) {
  facts.exact = facts.is_matrix() ? facts.has_shape() : facts.is_none() || facts.sample.is_scalar();
  return facts;
}

bool lacks_size(const Facts& facts) {
  const bool is_table = facts.is_matrix() || facts.type == Type::Frame;
  return is_table && (!facts.has_shape() || (facts.sparse && facts.nonzeros < 0));
}

double bytes_of(const Facts& facts) {
  constexpr double bytes_per_frame_cell = 16;  // With a short text.
  if (lacks_size(facts)) return 0;
  return facts.is_matrix() ? facts.bytes() : facts.type == Type::Frame ? bytes_per_frame_cell * facts.cells() : 0;
}

Variables::Variables(std::size_t slots, Values arguments) : slots_(slots) {
  for (int slot = 0; Known & argument : arguments) entries_[slot++] = std::move(argument);
}

const Known& Variables::operator[](int slot) const {
  static const Known unset;
  const auto found = entries_.find(slot);
  return found == entries_.end() ? unset : found->second;
}

bool Variables::join(const Variables& other) {
  for (const auto& entry : other.entries_) entries_.try_emplace(entry.first);
  bool changes = false;
  for (auto& [slot, variable] : entries_) changes |= join_one(variable, other[slot]);
  std::erase_if(entries_, [](const auto& entry) { return entry.second.is_unset(); });
  return changes;
}

bool join(Values& into, const Values& other) {
  bool changes = false;
  for (std::size_t slot = 0; slot < into.size(); ++slot) changes |= join_one(into[slot], other[slot]);
  return changes;
}

}  // namespace hoplop::check
