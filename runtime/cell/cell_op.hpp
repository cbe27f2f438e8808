#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace hoplop {

// X(Name, spelling, operands, cost). Each has its formula under the same name in runtime/cell/formulas.hpp.
// The cost is in units of one SIMD addition. Spellings with a blank are made by the compiler, not written in scripts.
// clang-format off
#define HOPLOP_CELL_OPS(X) \
  X(Copy, "unary +", 1, 1) \
  X(Negate, "unary -", 1, 1) \
  X(Not, "!", 1, 1) \
  X(Abs, "abs", 1, 1) \
  X(Sign, "sign", 1, 1) \
  X(Round, "round", 1, 2) \
  X(Floor, "floor", 1, 1) \
  X(Ceil, "ceil", 1, 1) \
  X(Sqrt, "sqrt", 1, 8) \
  X(Exp, "exp", 1, 16) \
  X(Log, "log", 1, 20) \
  X(Sin, "sin", 1, 40) \
  X(Cos, "cos", 1, 40) \
  X(Tan, "tan", 1, 50) \
  X(Asin, "asin", 1, 50) \
  X(Acos, "acos", 1, 50) \
  X(Atan, "atan", 1, 70) \
  X(Sinh, "sinh", 1, 70) \
  X(Cosh, "cosh", 1, 70) \
  X(Tanh, "tanh", 1, 40) \
  X(IsNan, "is.nan", 1, 1) \
  X(IsInfinite, "is.infinite", 1, 1) \
  X(Square, "x ^ 2", 1, 1) \
  X(Sigmoid, "1 / (1 + exp(-x))", 1, 22) \
  X(Proportion, "x * (1 - x)", 1, 1) \
  X(Add, "+", 2, 1) \
  X(Subtract, "-", 2, 1) \
  X(Multiply, "*", 2, 1) \
  X(Divide, "/", 2, 5) \
  X(Power, "^", 2, 100) \
  X(Modulus, "%%", 2, 10) \
  X(IntegerDivide, "%/%", 2, 7) \
  X(Less, "<", 2, 1) \
  X(LessEqual, "<=", 2, 1) \
  X(Greater, ">", 2, 1) \
  X(GreaterEqual, ">=", 2, 1) \
  X(Equal, "==", 2, 1) \
  X(NotEqual, "!=", 2, 1) \
  X(And, "&", 2, 1) \
  X(Or, "|", 2, 1) \
  X(Xor, "xor", 2, 1) \
  X(Min, "min", 2, 1) \
  X(Max, "max", 2, 1) \
  X(LogBase, "log to a base", 2, 45) \
  X(BitAnd, "bitwAnd", 2, 4) \
  X(BitOr, "bitwOr", 2, 4) \
  X(BitXor, "bitwXor", 2, 4) \
  X(ShiftLeft, "bitwShiftL", 2, 4) \
  X(ShiftRight, "bitwShiftR", 2, 4) \
  X(TimesLog, "x * log(y)", 2, 21) \
  X(OneMinusProduct, "1 - x * y", 2, 1) \
  X(WherePositive, "(x > 0) * y", 2, 1) \
  X(IfElse, "ifelse", 3, 1) \
  X(Replace, "replace a value", 3, 1) \
  X(AddProduct, "x + y * z", 3, 1) \
  X(SubtractProduct, "x - y * z", 3, 1)
// clang-format on

// A function from cells to a cell.
enum class CellOp : std::uint8_t {
#define HOPLOP_NAME(name, ...) name,
  HOPLOP_CELL_OPS(HOPLOP_NAME)
#undef HOPLOP_NAME
};

struct CellOpInfo {
  std::string_view spelling;
  int operands;
  int cost;
};

inline constexpr CellOpInfo cell_op_table[] = {
#define HOPLOP_INFO(name, ...) {__VA_ARGS__},
    HOPLOP_CELL_OPS(HOPLOP_INFO)
#undef HOPLOP_INFO
};

constexpr const CellOpInfo& info(CellOp op) { return cell_op_table[static_cast<int>(op)]; }
constexpr bool is_comparison(CellOp op) { return op >= CellOp::Less && op <= CellOp::NotEqual; }

// The formula on one cell, with the same bits as in a matrix.
double apply(CellOp op, double x, double y = 0, double z = 0);

}  // namespace hoplop
