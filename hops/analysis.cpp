#include "hops/analysis.hpp"

#include <algorithm>
#include <array>

#include "runtime/cell/broadcast.hpp"
#include "runtime/value/list.hpp"

namespace hoplop::hops {
namespace {

using Type = Facts::Type;

template <class Test>
bool all(Inputs in, const Test& test) {
  return std::all_of(in.begin(), in.end(), test);
}

bool is_exact(const Facts& x) { return x.exact; }

// The call on the samples of its scalar arguments. An error is left for the run to report, in its proper order.
Value evaluate_samples(const Operator& op, Inputs in) {
  constexpr std::size_t longest_text = 1000;
  const auto has_sample = [&](const Facts& x) {
    return x.is_none() || x.sample.is_number() || (x.sample.kind() == Kind::List && op.name() == "[]") ||
           (x.sample.is_string() && x.exact && x.sample.text().size() < longest_text);
  };
  if (!all(in, has_sample)) return {};
  std::vector<Value> arguments;
  arguments.reserve(in.size());
  for (const Facts& x : in) arguments.push_back(x.sample);
  try {
    return op.call(arguments);
  } catch (const Error&) {
    return {};
  }
}

// Taking an entry out of a list costs nothing, so the planner looks at what it is on this run, provided that
// the guards can watch it: it has a fixed place in a short list.
void peek_into_list(const Operator& op, Inputs in, Facts& result) {
  const std::vector<Value>& entries = in[0].sample.as<List>().entries;
  if (op.name() == "[]" && entries.size() <= most_peeked_entries && all(in.subspan(1), is_exact))
    result.sample = evaluate_samples(op, in);
  if (op.name() == "as.matrix" && entries.size() == 1 && entries[0].is_matrix()) result = Facts::of(entries[0]);
  if (op.name() == "as.scalar" && entries.size() == 1 && entries[0].is_scalar()) result.sample = entries[0];
}

// What still follows when everything that holds only for this run is forgotten, holds for every run.
bool follows_from_exact_facts(const Operator& op, Inputs in) {
  std::vector<Facts> certain;
  certain.reserve(in.size());
  for (const Facts& x : in) certain.push_back(x.exact ? x : Facts{.type = x.type});
  const Facts result = op.infer(certain);
  return result.is_matrix() && result.has_shape();
}

bool cell_op_may_fail(CellOp op, Inputs in, const Facts& result) {
  if (result.is_scalar())
    return result.type != Type::String && (!all(in, [](const Facts& x) { return x.is_number(); }) ||
                                           result.type == Type::Int || result.type == Type::Number);
  if (!all(in, [](const Facts& x) { return x.is_number() || x.is_matrix(); })) return true;
  if (std::count_if(in.begin(), in.end(), [](const Facts& x) { return x.is_matrix(); }) == 1) return false;
  std::array<Shape, 3> shapes;
  for (std::size_t i = 0; i < in.size(); ++i) {
    if (in[i].is_matrix() && !in[i].exact) return true;
    shapes[i] = in[i].is_matrix() ? Shape{in[i].rows, in[i].cols} : Shape::number();
  }
  return !broadcast_shape(op, {shapes.data(), in.size()});
}

bool bounds_fit(Index size, const Facts& from, const Facts& to) {
  if (from.is_none()) return to.is_none();
  const Index first = from.integer(), last = to.is_none() ? first : to.integer();
  return first >= 1 && first <= last && last <= size;
}

}  // namespace

bool is_pure(const Operator& op, Inputs in) {
  if (op.def().effect != Effect::Random) return op.def().effect == Effect::None;
  const std::optional<std::size_t> seed = op.signature().position_of("seed");
  return seed && in[*seed].exact && in[*seed].sample.is_number() && in[*seed].integer() != -1;
}

Facts facts_of_call(const Operator& op, Inputs in, bool pure) {
  Facts facts = op.infer(in);
  facts.remote = false;
  if (!in.empty() && in[0].sample.kind() == Kind::List) {
    facts.sample = {};
    peek_into_list(op, in, facts);
    return facts;
  }
  if (facts.is_matrix()) {
    facts.sample = {};
    facts.exact = facts.has_shape() && (all(in, is_exact) || follows_from_exact_facts(op, in));
    return facts;
  }
  if (pure && facts.is_scalar() && facts.sample.is_none()) facts.sample = evaluate_samples(op, in);
  facts.exact = facts.sample.is_scalar() && all(in, is_exact);

  return facts;
}

bool may_fail(const Operator& op, Inputs in, const Facts& result) {
  const OpDef& def = op.def();
  if (result.is_scalar() && result.exact) return false;
  if (def.cell) return cell_op_may_fail(*def.cell, in, result);
  const std::string_view name = op.name();
  if (name == "as.double" || name == "as.integer" || name == "as.logical") return !in[0].is_number();
  if (name == "as.matrix" && in[0].is_number()) return false;
  if (in.empty() || !in[0].is_matrix()) return true;
  if (def.aggregate || def.takes_any_matrix) return false;
  if (!all(in, is_exact)) return true;
  if (def.product)
    return !in[1].is_matrix() ||
           (def.product->left ? in[0].rows : in[0].cols) != (def.product->right ? in[1].cols : in[1].rows);
  if (name == "[]") return !bounds_fit(in[0].rows, in[1], in[2]) || !bounds_fit(in[0].cols, in[3], in[4]);
  if (name == "diag") return in[0].cols != 1 && in[0].cols != in[0].rows;
  if (name == "cbind") return !all(in, [&](const Facts& x) { return x.is_matrix() && x.rows == in[0].rows; });
  return true;
}

}  // namespace hoplop::hops
