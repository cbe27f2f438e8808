#include "hops/rewrite/dag_builder.hpp"

#include <algorithm>
#include <bit>

namespace hoplop::hops {
namespace {

using Type = Facts::Type;

// Whether every matrix that the pattern names has an exact shape.
bool sizes_are_exact(const Pattern& pattern, const Match& match) {
  if (pattern.is == Pattern::Is::Wildcard) return !match[pattern].is_matrix() || match[pattern].exact;
  return std::all_of(pattern.inputs.begin(), pattern.inputs.end(),
                     [&](const Pattern& input) { return sizes_are_exact(input, match); });
}

struct Cast {
  std::string_view name;
  Type gives;
  std::string_view on_scalars;  // For the conversion of a parameter, which leaves other values alone.
};

constexpr Cast casts[] = {
    {"as.double", Type::Double},
    {"as.integer", Type::Int},
    {"as.logical", Type::Bool},
    {"as.matrix", Type::Matrix},
    {"double parameter", Type::Double, "as.double"},
    {"double result", Type::Double},
    {"int parameter", Type::Int, "as.integer"},
    {"boolean parameter", Type::Bool, "as.logical"},
    {"string parameter", Type::String},
};

}  // namespace

void DagBuilder::note_rule(std::string_view name) {
  std::vector<std::string_view>& fired = dag_.rules_fired;
  if (!name.empty() && std::find(fired.begin(), fired.end(), name) == fired.end()) fired.push_back(name);
}

HopId DagBuilder::added(HopId id) {
  uses_.resize(dag_.hops.size());
  return id;
}

HopId DagBuilder::leaf(const Hop& hop) {
  return hop.is == Hop::Is::Literal ? literal(hop.facts.sample) : added(dag_.add(hop));
}

HopId DagBuilder::literal(const Value& value) {
  if (!value.is_scalar() && !value.is_none()) return added(dag_.add_literal(value));
  const std::int64_t bits = value.kind() == Kind::Double ? std::bit_cast<std::int64_t>(value.real())
                            : value.is_number()          ? value.integer()
                                                         : 0;
  const auto [entry, is_new] =
      literals_.try_emplace({value.kind(), bits, value.is_string() ? value.text() : ""}, no_hop);
  if (is_new) entry->second = added(dag_.add_literal(value));
  return entry->second;
}

HopId DagBuilder::call(const Operator& op, std::vector<HopId> inputs, Location where) {
  auto key = std::pair(&op, inputs);
  if (const auto found = calls_.find(key); found != calls_.end()) {
    if (dag_[found->second].facts.is_matrix()) note_rule("common-subexpression");
    return found->second;
  }
  const HopId id = added(dag_.add_call(op, std::move(inputs), where));
  if (dag_[id].has_effect()) last_effect_ = id;
  if (!dag_[id].pure) return id;
  const HopId result = simplify_ ? simplified(id) : id;
  calls_.emplace(std::move(key), result);
  return result;
}

HopId DagBuilder::simplified(HopId id) {
  const Hop hop = dag_[id];  // A copy, as the steps below add hops.
  for (const auto step :
       {&DagBuilder::folded, &DagBuilder::without_cast, &DagBuilder::by_rule, &DagBuilder::on_unboxed_cells})
    if (const HopId result = (this->*step)(hop); result != no_hop) return result;
  return id;
}

HopId DagBuilder::folded(const Hop& hop) {
  const auto is_literal = [&](HopId input) { return dag_[input].is == Hop::Is::Literal; };
  if (!hop.facts.is_scalar() || !hop.facts.exact || !std::all_of(hop.inputs.begin(), hop.inputs.end(), is_literal))
    return no_hop;
  note_rule("constant-folding");
  return literal(hop.facts.sample);
}

HopId DagBuilder::without_cast(const Hop& hop) {
  if (hop.inputs.size() != 1) return no_hop;
  const Facts& x = dag_[hop.inputs[0]].facts;
  if (hop.calls("as.scalar")) return x.is_scalar() ? hop.inputs[0] : no_hop;
  const Cast* cast = std::find_if(std::begin(casts), std::end(casts), [&](const Cast& c) { return hop.calls(c.name); });
  if (cast == std::end(casts)) return no_hop;
  if (x.type == cast->gives || (x.is_matrix() && !cast->name.starts_with("as."))) return hop.inputs[0];
  return x.is_number() && !cast->on_scalars.empty() ? call(cast->on_scalars, hop.inputs, hop.where) : no_hop;
}

// Arithmetic on 1 x 1 matrices that were made from numbers, such as X[i, j] + 1, is done on the numbers.
HopId DagBuilder::on_unboxed_cells(const Hop& hop) {
  const std::optional<CellOp> op = hop.op->def().cell;
  if (!op || !hop.facts.is_matrix() || op == CellOp::TimesLog || op == CellOp::Replace) return no_hop;
  std::vector<HopId> numbers;
  for (const HopId input : hop.inputs) {
    const HopId number = dag_[input].calls("as.matrix") ? dag_[input].inputs[0] : input;
    if (!dag_[number].facts.is_number()) return no_hop;
    numbers.push_back(number);
  }
  for (HopId& number : numbers) number = call("as.double", {number}, hop.where);
  note_rule("unboxed-cells");
  // A cell is negated as 0 - x, which unlike a scalar gives no negative zero.
  const HopId result =
      op == CellOp::Negate ? call("-", {literal(0.0), numbers[0]}, hop.where) : call(*hop.op, numbers, hop.where);
  return call("as.matrix", {call("as.double", {result}, hop.where)}, hop.where);
}

HopId DagBuilder::by_rule(const Hop& hop) {
  // Only casts and a few overloaded names have rules for scalars, so scalar code need not wait for the table of rules.
  const auto is_matrix = [&](HopId input) { return dag_[input].facts.is_matrix(); };
  const bool overloaded =
      hop.calls("log") || hop.calls("min") || hop.calls("max") || hop.op->def().cell == CellOp::TimesLog;
  if (!overloaded && std::none_of(hop.inputs.begin(), hop.inputs.end(), is_matrix)) return no_hop;
  for (const Rule& rule : rules_for(*hop.op)) {
    Match match(dag_, uses_, last_effect_);
    if (!match.bind(rule.from, hop)) continue;
    if (rule.if_sizes && !(sizes_are_exact(rule.from, match) && rule.if_sizes(match))) continue;
    dag_.relies_on_exact_sizes |= rule.if_sizes != nullptr;
    note_rule(rule.name);
    return instantiate(rule.to, match, match.where() == Location::Unknown ? hop.where : match.where());
  }
  return no_hop;
}

HopId DagBuilder::instantiate(const Pattern& pattern, const Match& match, Location where) {
  if (pattern.is == Pattern::Is::Wildcard) return match.id(pattern);
  if (pattern.is == Pattern::Is::Literal) return literal(pattern.literal);
  std::vector<HopId> inputs;
  for (const Pattern& input : pattern.inputs) inputs.push_back(instantiate(input, match, where));
  return call(*pattern.op, std::move(inputs), where);
}

}  // namespace hoplop::hops
