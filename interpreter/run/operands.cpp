#include "interpreter/run/operands.hpp"

#include "runtime/scalar/cast.hpp"
#include "runtime/text/number_text.hpp"

namespace hoplop {
namespace {

bool is_one_cell(const Value& value) { return value.is_matrix() && value.matrix().size() == 1; }

Value as_bound(Value bound) {
  if (bound.is_number()) return bound;
  if (bound.is_string()) return cast_scalar(bound, Kind::Double);
  if (!is_one_cell(bound))
    throw Error("the bounds and the step of a loop must be numbers, but one is {}", describe(bound));
  return bound.matrix().local().at(0, 0);
}

std::int64_t whole(const Value& number) {
  return number.kind() == Kind::Double ? truncate_to_integer(number.real()) : number.integer();
}

}  // namespace

void refuse_unset(const Function& function, const Operand& operand) {
  throw Error(operand.where, "the variable '{}' is not set", function.variable_names[operand.slot]);
}

void refuse_unset_output(const Function& callee, std::size_t output) {
  throw Error("{} did not set its output '{}'", callee.name(), callee.syntax->outputs[output].name);
}

void cast_argument(Value& argument, const ast::Declaration& parameter, const Function& callee) {
  try {
    argument = cast_scalar(argument, parameter.scalar_type);
  } catch (const Error& error) {
    throw Error("{}, as the argument '{}' of {} must be", error.what(), parameter.name, callee.name());
  }
}

bool is_true(const Value& condition) {
  if (condition.is_number()) return condition.number() != 0;
  if (is_one_cell(condition)) return condition.matrix().local().at(0, 0) != 0;
  throw Error("a condition must be a boolean or a number, but this one is {}", describe(condition));
}

std::optional<LoopRange> take_range(const Function& function, const Step& start, Value* frame) {
  const Value from = as_bound(take(function, start.operands[0], frame));
  const Value to = as_bound(take(function, start.operands[1], frame));
  const std::int64_t first = whole(from), bound = whole(to);
  std::int64_t increment = first <= bound ? 1 : -1;
  if (start.operands.size() > 2) {
    const Value step = as_bound(take(function, start.operands[2], frame));
    increment = whole(step);
    if (increment == 0) throw Error("the step of a loop is truncated to an integer, and {} gives 0", to_text(step));
    if (increment > 0 ? first > bound || from.number() > to.number() : first < bound || from.number() < to.number())
      return std::nullopt;
  }
  return LoopRange::up_to(first, bound, increment);
}

LoopRange LoopRange::up_to(std::int64_t first, std::int64_t bound, std::int64_t increment) {
  const auto distance = static_cast<std::uint64_t>(bound) - static_cast<std::uint64_t>(first);
  const auto stride = static_cast<std::uint64_t>(increment);
  return LoopRange{first, increment,
                   increment == 1  ? distance
                   : increment > 0 ? distance / stride
                                   : -distance / -stride};
}

}  // namespace hoplop
