#include "interpreter/check/operators.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "hops/analysis.hpp"
#include "hops/explain.hpp"
#include "runtime/reorganize/indexing.hpp"
#include "runtime/value/list.hpp"

namespace hoplop::check {
namespace {

using hops::Facts;
using hops::Inputs;

bool is_known(const Facts& x) { return x.is_none() || x.sample.is_scalar() || (x.is_matrix() && x.has_shape()); }

Value stand_in_scalar(const Facts& x) { return x.is_scalar() && x.sample.is_none() ? Value(1.0) : x.sample; }

// Throws if the bounds from `first` on lie outside the matrix.
Region region_in(const hops::Operator& op, Inputs in, std::size_t first) {
  std::vector<Value> bounds;
  for (const Facts& x : in) bounds.push_back(x.sample);
  return region_of(in[0].rows, in[0].cols, Args(op.call_names(), bounds), first);
}

// Whether the kernel is sure to refuse these shapes, before it looks at any cell.
bool shapes_clash(const hops::Operator& op, Inputs in, const Facts& result) {
  const std::string_view name = op.name();
  const auto is_operand = [](const Facts& x) { return is_known(x) || x.is_number(); };
  if (std::ranges::none_of(in, &Facts::is_matrix) || !std::ranges::all_of(in, is_operand)) return false;
  const bool has_text = std::ranges::count(in, Facts::Type::String, &Facts::type) > 0;
  if (op.def().cell || op.def().product) return !has_text && hops::may_fail(op, in, result);
  const Facts& x = in[0];
  if (!x.is_matrix()) return false;
  if (name == "[]=" && std::ranges::all_of(in.subspan(2), is_known)) {
    const Region region = region_in(op, in, 2);
    return in[1].is_matrix() && !in[1].has_shape(region.rows.size(), region.cols.size());
  }
  if (!std::ranges::all_of(in, is_known)) return false;
  const auto differs_in = [&](Index Facts::*size) {
    return std::ranges::any_of(in, [&](const Facts& part) { return part.is_matrix() && part.*size != x.*size; });
  };
  if (name == "[]") region_in(op, in, 1);
  if (name == "diag") return hops::may_fail(op, in, result);
  if (name == "cbind") return differs_in(&Facts::rows);
  if (name == "solve") return x.rows != x.cols || differs_in(&Facts::rows);
  if (name == "outer") return x.cols != 1 || in[1].rows != 1;
  if (name == "rbind") return differs_in(&Facts::cols);
  if (name == "matrix") return result.has_shape() && result.cells() != x.cells();
  if (name == "as.scalar") return x.cells() != 1;
  constexpr std::string_view need_squares[] = {"inv", "det", "cholesky", "lu", "eigen", "trace"};
  return std::ranges::count(need_squares, name) > 0 && x.rows != x.cols;
}

// The kernel has the last word, and its message: it is called on matrices that hold no cells. It returns only for
// what it lets pass, such as binding to an empty matrix.
void ask_kernel(const hops::Operator& op, Inputs in) {
  constexpr Index longest_side = Index{1} << 25;
  if (std::ranges::any_of(in, [](const Facts& x) { return std::max(x.rows, x.cols) > longest_side; })) {
    if (std::ranges::any_of(in, [](const Facts& x) { return x.is_matrix() && x.cells() == 0; })) return;
    std::vector<std::string> shapes;
    for (const Facts& x : in)
      if (x.is_matrix()) shapes.push_back(hops::describe_shape(x));
    throw Error("the shapes do not suit {}: it gets {}", op.name(), fmt::join(shapes, " and "));
  }
  std::vector<Value> arguments;
  for (const Facts& x : in) arguments.push_back(x.is_matrix() ? Matrix::zeros(x.rows, x.cols) : stand_in_scalar(x));
  op.call(arguments);
}

// Whether the call is as cheap as arithmetic, and nothing but its result or its error comes of it.
bool may_be_evaluated(const hops::Operator& op, Inputs in, const Facts& result) {
  constexpr std::size_t longest_text = 1 << 16;
  constexpr Index longest_list = 256;
  constexpr double most_cells = 1024;
  const auto is_large = [](const Facts& x) {
    return (x.sample.is_string() && x.sample.text().size() > longest_text) ||
           (x.sample.kind() == Kind::List && x.sample.as<List>().size() > longest_list);
  };
  if (std::ranges::any_of(in, is_large)) return false;
  const bool only_fails = op.name() == "stop" || op.name() == "assert" || op.name() == "unsupported builtin";
  const bool is_small = result.is_scalar() ||
                        (result.is_matrix() && result.has_shape() && result.cells() <= most_cells) ||
                        result.type == Facts::Type::List || result.type == Facts::Type::Unknown;
  return only_fails ||
         (is_small && op.def().effect <= (result.is_matrix() ? hops::Effect::Random : hops::Effect::None));
}

bool holds_only_scalars(const Value& value) {
  return value.is_scalar() ||
         (value.kind() == Kind::List && std::ranges::all_of(value.as<List>().entries, &Value::is_scalar));
}

}  // namespace

std::optional<std::vector<Value>> samples_of(Inputs in) {
  std::vector<Value> samples;
  for (const Facts& x : in) {
    if (!x.is_none() && x.sample.is_none()) return std::nullopt;
    samples.push_back(x.sample);
  }
  return samples;
}

Facts foresee(const hops::Operator& op, Inputs in) {
  Facts result = op.infer(in);
  if (std::optional<std::vector<Value>> samples = samples_of(in); samples && may_be_evaluated(op, in, result)) {
    const Value value = op.call(*samples);
    result = Facts::of(value);
    if (!holds_only_scalars(value)) result.sample = {};
  } else if (op.name() == "stop") {
    throw Error("the script stops here, with a message that depends on its data");
  } else if (shapes_clash(op, in, result)) {
    ask_kernel(op, in);
    return {.type = result.type};
  }
  if (result.is_matrix()) result.sample = {};
  return result;
}

}  // namespace hoplop::check
