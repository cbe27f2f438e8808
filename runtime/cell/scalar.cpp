#include "runtime/cell/scalar.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/base/error.hpp"
#include "runtime/text/number_text.hpp"

namespace hoplop {
namespace {

template <class T>
bool compare(CellOp op, const T& x, const T& y) {
  switch (op) {
    case CellOp::Less:
      return x < y;
    case CellOp::LessEqual:
      return x <= y;
    case CellOp::Greater:
      return x > y;
    case CellOp::GreaterEqual:
      return x >= y;
    case CellOp::Equal:
      return x == y;
    default:
      return x != y;
  }
}

Value on_text(CellOp op, Value& x, const Value& y) {
  if (is_comparison(op)) return compare(op, to_text(x), to_text(y));
  if (op != CellOp::Add) throw Error("'{}' cannot be applied to a string", info(op).spelling);
  if (!x.is_string()) return to_text(x) + y.text();
  x.mutable_text() += y.is_string() ? y.text() : to_text(y);  // In place, so that a growing text costs linear time.
  return std::move(x);
}

Value on_integers(CellOp op, std::int64_t x, std::int64_t y) {
  std::int64_t result = 0;
  bool overflows = false;
  switch (op) {
    case CellOp::Copy:
      return x;
    case CellOp::Min:
      return std::min(x, y);
    case CellOp::Max:
      return std::max(x, y);
    case CellOp::Negate:
      return on_integers(CellOp::Subtract, 0, x);
    case CellOp::Add:
      overflows = __builtin_add_overflow(x, y, &result);
      break;
    case CellOp::Subtract:
      overflows = __builtin_sub_overflow(x, y, &result);
      break;
    case CellOp::Multiply:
      overflows = __builtin_mul_overflow(x, y, &result);
      break;
    case CellOp::Modulus:
    case CellOp::IntegerDivide:
      if (y == 0) throw Error("integer division by zero: {} {} 0", x, info(op).spelling);
      if (op == CellOp::Modulus) return y == -1 ? 0 : x % y;
      overflows = x == INT64_MIN && y == -1;
      result = overflows ? 0 : x / y;
      break;
    default: {
      const double bits = apply(op, static_cast<double>(x), static_cast<double>(y));
      return std::isnan(bits) ? Value(bits) : Value(static_cast<std::int64_t>(bits));
    }
  }
  if (overflows) throw Error("integer overflow: {} {} {} does not fit in 64 bits", x, info(op).spelling, y);
  return result;
}

}  // namespace

Kind scalar_result_kind(CellOp op, Kind left, Kind right) {
  using enum CellOp;
  if (is_comparison(op) || op == Not || op == And || op == Or || op == Xor) return Kind::Bool;
  const bool whole = left != Kind::Double && right != Kind::Double && (left == Kind::Int || right == Kind::Int);
  const bool keeps_integers = op == Copy || op == Negate || op == Add || op == Subtract || op == Multiply ||
                              op == Modulus || op == IntegerDivide || op == Min || op == Max ||
                              (op >= BitAnd && op <= ShiftRight);
  return whole && keeps_integers ? Kind::Int : Kind::Double;
}

Value apply_to_scalars(CellOp op, std::span<Value> operands) {
  Value& x = operands[0];
  if (op == CellOp::IfElse) {
    if (!x.is_number()) throw Error("the test of ifelse must be a boolean or a number, but it is {}", describe(x));
    return std::move(operands[x.number() != 0 ? 1 : 2]);
  }
  const Value& y = operands[operands.size() > 1 ? 1 : 0];
  if (x.is_string() || y.is_string()) return on_text(op, x, y);
  if (op == CellOp::Negate && x.kind() == Kind::Double) return -x.real();  // Unlike a cell, a scalar can be -0.0.
  if (is_comparison(op) && x.kind() == Kind::Int && y.kind() == Kind::Int) return compare(op, x.integer(), y.integer());
  const Kind kind = scalar_result_kind(op, x.kind(), y.kind());
  if (kind == Kind::Int) return on_integers(op, x.integer(), y.integer());
  const double result = apply(op, x.number(), y.number(), operands.back().number());
  return kind == Kind::Bool ? Value(result != 0) : Value(result);
}

}  // namespace hoplop
