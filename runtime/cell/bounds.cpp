#include "runtime/cell/bounds.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace hoplop {
namespace {

// At most one number, and perhaps NaN.
bool is_all_corners(const Range& range) { return range.min >= range.max; }

Range between(double low, double high) { return {low, high, false, low <= 0 && high >= 0}; }

// Whether each operand, on either side of zero, moves the result one way only.
bool peaks_at_corners(CellOp op, std::span<const Range> in) {
  using enum CellOp;
  constexpr std::array ops = {Copy,
                              Negate,
                              Not,
                              Abs,
                              Sign,
                              Round,
                              Floor,
                              Ceil,
                              Sqrt,
                              Exp,
                              Log,
                              Atan,
                              Tanh,
                              Sinh,
                              Cosh,
                              IsNan,
                              IsInfinite,
                              Square,
                              Sigmoid,
                              Add,
                              Subtract,
                              Multiply,
                              Divide,
                              IntegerDivide,
                              Less,
                              LessEqual,
                              Greater,
                              GreaterEqual,
                              And,
                              Or,
                              Xor,
                              Min,
                              Max,
                              TimesLog,
                              OneMinusProduct,
                              WherePositive,
                              IfElse,
                              AddProduct,
                              SubtractProduct};
  if (op == Power) return in[0].min >= 0 || is_point(in[1]);
  return std::find(ops.begin(), ops.end(), op) != ops.end() || std::all_of(in.begin(), in.end(), is_all_corners);
}

std::vector<double> corners_of(const Range& range) {
  std::vector<double> corners;
  if (range.min <= range.max) corners.push_back(range.min);
  if (range.min < range.max) corners.push_back(range.max);
  if (range.min < 0 && range.max > 0) corners.push_back(0);
  if (range.has_nan) corners.push_back(not_a_number);
  return corners;
}

Range bound_by_corners(CellOp op, std::span<const Range> in) {
  const auto corners = [&](std::size_t i) { return i < in.size() ? corners_of(in[i]) : std::vector<double>{0}; };
  const std::vector<double> xs = corners(0), ys = corners(1), zs = corners(2);
  Range result;
  for (const double x : xs)
    for (const double y : ys)
      for (const double z : zs) result.include(Range::of(apply(op, x, y, z)));
  if (std::all_of(in.begin(), in.end(), is_all_corners)) return result;
  return result.is_finite() ? between(result.min, result.max) : any_cell;
}

bool zero_on_the_left_wins(CellOp op, const Range& right) {
  if (op == CellOp::TimesLog || op == CellOp::BitAnd || op == CellOp::ShiftLeft || op == CellOp::ShiftRight)
    return true;

  return op == CellOp::Modulus && right.is_finite() && !right.has_zero;
}

}  // namespace

Range bound(CellOp op, std::span<const Range> operands) {
  const Range &left = operands.front(), &right = operands.back();
  if (is_zero(left) && zero_on_the_left_wins(op, right)) return left;
  if (is_zero(left) && (op == CellOp::Divide || op == CellOp::IntegerDivide))
    return {0, 0, right.has_nan || right.has_zero, true};
  if (peaks_at_corners(op, operands)) return bound_by_corners(op, operands);
  if (op == CellOp::Equal || op == CellOp::NotEqual) {
    const bool apart = left.max < right.min || right.max < left.min || (is_zero(left) && !right.has_zero);
    return apart ? Range::of(op == CellOp::NotEqual ? 1 : 0) : between(0, 1);
  }
  if (op == CellOp::Modulus && bound(CellOp::Divide, operands).is_finite() && right.is_finite()) {
    const double most = 2 * std::max(left.max, -left.min);
    return between(-most, most);
  }
  if ((op == CellOp::Sin || op == CellOp::Cos) && left.is_finite()) return between(-1, 1);
  return any_cell;
}

Range bound_product(const Range& left, const Range& right, Index inner) {
  if (inner == 0) return Range::of(0);
  const Range term = bound(CellOp::Multiply, std::array{left, right});
  // Rounding cannot move a sum by half of its bound.
  const auto terms = static_cast<double>(inner);
  const Range sum = between(term.min * terms * (term.min < 0 ? 2 : 0.5), term.max * terms * (term.max > 0 ? 2 : 0.5));
  return term.is_finite() && sum.is_finite() ? sum : any_cell;
}

}  // namespace hoplop
