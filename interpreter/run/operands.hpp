#pragma once

#include <cstdint>

#include "interpreter/program/function.hpp"

namespace hoplop {

[[noreturn]] void refuse_unset(const Function& function, const Operand& operand);
[[noreturn]] void refuse_unset_output(const Function& callee, std::size_t output);

// An operand's value, moved out of the frame if this is its last use.
inline Value take(const Function& function, const Operand& operand, Value* frame) {
  if (operand.slot == no_slot) return operand.literal;
  Value& variable = frame[operand.slot];
  if (variable.is_none()) refuse_unset(function, operand);
  if (operand.is_last_use) return std::move(variable);
  return variable;
}

void cast_argument(Value& argument, const ast::Declaration& parameter, const Function& callee);

// Converts a scalar to the declared type of its parameter.
inline void convert_argument(Value& argument, const ast::Declaration& parameter, const Function& callee) {
  if (argument.kind() != parameter.scalar_type && parameter.scalar_type != Kind::None && argument.is_scalar())
    cast_argument(argument, parameter, callee);
}

bool is_true(const Value& condition);

// The values of a loop's variable. The arithmetic is unsigned, as a range may span more than half of the integers.
struct LoopRange {
  std::int64_t first = 0;
  std::int64_t increment = 1;
  std::uint64_t last_iteration = 0;  // Counted from 0.

  // The bound must not lie before `first`.
  static LoopRange up_to(std::int64_t first, std::int64_t bound, std::int64_t increment);

  std::int64_t at(std::uint64_t iteration) const {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(first) +
                                     iteration * static_cast<std::uint64_t>(increment));
  }
  std::int64_t last() const { return at(last_iteration); }
};

// From the operands of a ForStart or ParforStart; nothing if there is no iteration.
std::optional<LoopRange> take_range(const Function& function, const Step& start, Value* frame);

}  // namespace hoplop
