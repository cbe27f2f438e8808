#include "hops/rewrite/pattern.hpp"

namespace hoplop::hops {
namespace {

bool takes(Pattern::Takes what, const Facts& facts) {
  switch (what) {
    case Pattern::Takes::Matrix:
      return facts.is_matrix();
    case Pattern::Takes::Number:
      return facts.is_number();
    case Pattern::Takes::Double:
      return facts.type == Facts::Type::Double;
    default:
      return true;
  }
}

bool same_literal(const Value& wanted, const Value& found) {
  if (wanted.is_number()) return found.is_number() && wanted.number() == found.number();
  return wanted.is_string() ? found.is_string() && wanted.text() == found.text() : found.is_none();
}

}  // namespace

Pattern::Pattern(std::string_view name, std::vector<Pattern> arguments)
    : is(Is::Call), op(&get_operator(name)), inputs(std::move(arguments)) {
  op->signature().add_defaults(inputs);
}

bool Match::bind(const Pattern& pattern, const Hop& call) {
  if (call.op != pattern.op || call.inputs.size() != pattern.inputs.size()) return false;
  for (std::size_t i = 0; i < call.inputs.size(); ++i)
    if (!bind(pattern.inputs[i], call.inputs[i])) return false;
  if (where_ == Location::Unknown && call.may_fail) where_ = call.where;
  return true;
}

bool Match::bind(const Pattern& pattern, HopId id) {
  const Hop& hop = dag_[id];
  if (pattern.is == Pattern::Is::Call)
    return (!pattern.single_use || uses_[id] <= 1) && !(hop.may_fail && id < last_effect_) && bind(pattern, hop);
  if (pattern.is == Pattern::Is::Literal)
    return hop.is == Hop::Is::Literal && same_literal(pattern.literal, hop.facts.sample);
  HopId& bound = bound_[pattern.wildcard];
  if (bound == no_hop && takes(pattern.takes, hop.facts)) bound = id;
  return bound == id;
}

}  // namespace hoplop::hops
