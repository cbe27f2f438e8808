#pragma once

#include <functional>

#include "interpreter/code/instruction.hpp"

// What the executor does without a kernel. Each shortcut returns false, having changed nothing, where it does not
// apply.
namespace hoplop::shortcuts {

using lops::Registers;
using Opcode = Instruction::Opcode;

struct Operands {
  Value& out;
  const Value& a;
  const Value& b;

  bool are(Kind kind) const { return a.kind() == kind && b.kind() == kind; }
  bool are_numbers() const { return a.is_number() && b.is_number(); }
  // Numbers on which arithmetic is done in doubles.
  bool have_double() const {
    return are(Kind::Double) || (are_numbers() && (a.kind() == Kind::Double || b.kind() == Kind::Double));
  }

  template <class T>
  bool give(T result) const {
    out.set_number(result);
    return true;
  }

  // `on_integers(x, y, &result)` tells whether it failed, like the compiler's overflow builtins.
  template <class OnDoubles, class OnIntegers>
  bool arithmetic(const OnDoubles& on_doubles, const OnIntegers& on_integers) const {
    std::int64_t result = 0;
    if (are(Kind::Int)) return !on_integers(a.integer(), b.integer(), &result) && give(result);
    return have_double() && give(on_doubles(a.number(), b.number()));
  }

  template <class Compare>
  bool comparison(const Compare& compare) const {
    if (are(Kind::Int)) return give(compare(a.integer(), b.integer()));
    return are_numbers() && give(compare(a.number(), b.number()));
  }

  template <class Compare>
  bool extreme(const Compare& wins) const {
    if (are(Kind::Int)) return give(wins(a.integer(), b.integer()) ? a.integer() : b.integer());
    if (!have_double()) return false;
    const double x = a.number(), y = b.number();
    return give(wins(x, y) || x != x ? x : y);
  }

  template <class Divide>
  bool whole_division(CellOp formula, const Divide& divide) const {
    if (are(Kind::Int)) return b.integer() > 0 && give(divide(a.integer(), b.integer()));
    return have_double() && give(apply(formula, a.number(), b.number()));
  }
};

// The offset of a cell of a dense matrix, or -1.
[[gnu::always_inline]] inline Index offset_of(const Value& matrix, const Value& row, const Value& col) {
  const auto position = [](const Value& x) -> std::uint64_t {
    return x.kind() == Kind::Int ? x.integer() : x.kind() == Kind::Double ? truncate_to_integer(x.real()) : 0;
  };
  if (!matrix.is_matrix() || !matrix.matrix().is_dense()) return -1;
  const std::uint64_t r = position(row) - 1, c = position(col) - 1, rows = matrix.matrix().rows(),
                      cols = matrix.matrix().cols();
  return r < rows && c < cols ? static_cast<Index>(r * cols + c) : -1;
}

[[gnu::always_inline]] inline bool set_cell(const Instruction& instruction, const Registers& registers, bool may_copy) {
  Value &x = registers[instruction.a], &out = registers[instruction.out];
  const Value& cell = registers[instruction.b];
  const Index offset = offset_of(x, registers[instruction.c], registers[instruction.d]);
  if (offset < 0 || !cell.is_number() || !(may_copy || x.matrix().is_writable())) return false;
  x.matrix().mutable_cells()[offset] = cell.number();
  x.matrix().expect_writes();
  if (&out != &x) out = std::move(x);
  return true;
}

template <Opcode opcode>
[[gnu::always_inline]] inline bool take(const Instruction& instruction, const Registers& registers) {
  const Operands x{registers[instruction.out], registers[instruction.a], registers[instruction.b]};
  using Integer = std::int64_t;
  switch (opcode) {
    case Opcode::Copy:
      x.out = registers.fetch(instruction.a);
      return true;
    case Opcode::Add:
      return x.arithmetic(std::plus(),
                          [](Integer a, Integer b, Integer* r) { return __builtin_add_overflow(a, b, r); });
    case Opcode::Subtract:
      return x.arithmetic(std::minus(),
                          [](Integer a, Integer b, Integer* r) { return __builtin_sub_overflow(a, b, r); });
    case Opcode::Multiply:
      return x.arithmetic(std::multiplies(),
                          [](Integer a, Integer b, Integer* r) { return __builtin_mul_overflow(a, b, r); });
    case Opcode::Divide:
      return x.are_numbers() && x.give(x.a.number() / x.b.number());
    case Opcode::Modulus:
      return x.whole_division(CellOp::Modulus, std::modulus());
    case Opcode::IntegerDivide:
      return x.whole_division(CellOp::IntegerDivide, std::divides());
    case Opcode::Less:
      return x.comparison(std::less());
    case Opcode::LessEqual:
      return x.comparison(std::less_equal());
    case Opcode::Greater:
      return x.comparison(std::greater());
    case Opcode::GreaterEqual:
      return x.comparison(std::greater_equal());
    case Opcode::Equal:
      return x.comparison(std::equal_to());
    case Opcode::NotEqual:
      return x.comparison(std::not_equal_to());
    case Opcode::And:
      return x.are_numbers() && x.give(x.a.number() != 0 && x.b.number() != 0);
    case Opcode::Or:
      return x.are_numbers() && x.give(x.a.number() != 0 || x.b.number() != 0);
    case Opcode::Not:
      return x.a.is_number() && x.give(x.a.number() == 0);
    case Opcode::Negate:
      if (x.a.kind() == Kind::Int) return x.a.integer() != INT64_MIN && x.give(-x.a.integer());
      return x.a.kind() == Kind::Double && x.give(-x.a.real());
    case Opcode::IfElse: {
      const Value& no = registers[instruction.c];
      if (!x.are_numbers() || !no.is_number()) return false;
      x.out = x.a.number() != 0 ? x.b : no;
      return true;
    }
    case Opcode::Min:
      return x.extreme(std::less());
    case Opcode::Max:
      return x.extreme(std::greater());
    case Opcode::Formula: {
      const Value& c = registers[instruction.c];
      return x.are_numbers() && c.is_number() &&
             x.give(apply(instruction.formula, x.a.number(), x.b.number(), c.number()));
    }
    case Opcode::ToDouble:
      return x.a.is_number() && x.give(x.a.number());
    case Opcode::ToInteger:
      return x.a.kind() == Kind::Double && x.give(truncate_to_integer(x.a.real()));
    case Opcode::Rows:
      return x.a.is_matrix() && x.give(x.a.matrix().rows());
    case Opcode::Cols:
      return x.a.is_matrix() && x.give(x.a.matrix().cols());
    case Opcode::GetCell: {
      const Index offset = offset_of(x.a, x.b, registers[instruction.c]);
      return offset >= 0 && x.give(x.a.matrix().cells()[offset]);
    }
    case Opcode::SetCell:
      return set_cell(instruction, registers, false);
    default:
      return false;
  }
}

}  // namespace hoplop::shortcuts
