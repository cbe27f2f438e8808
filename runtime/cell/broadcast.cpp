#include "runtime/cell/broadcast.hpp"

namespace hoplop {
namespace {

// Only the right side is repeated.
std::optional<Shape> pair_shape(const Shape& left, const Shape& right) {
  if (left.is_number) return right;
  if ((right.rows == left.rows || right.rows == 1) && (right.cols == left.cols || right.cols == 1)) return left;
  return std::nullopt;
}

std::optional<Shape> common_shape(std::span<const Shape> operands) {
  Shape common = Shape::number();
  for (const Shape& shape : operands) {
    if (!common.is_number && !shape.is_number && shape != common) return std::nullopt;
    if (!shape.is_number) common = shape;
  }
  return common;
}

}  // namespace

std::optional<Shape> broadcast_shape(CellOp op, std::span<const Shape> operands) {
  if (operands.size() == 1) return operands[0];
  if (op == CellOp::IfElse || op == CellOp::Replace) return common_shape(operands);
  if (operands.size() == 3) {
    const std::optional<Shape> product = pair_shape(operands[1], operands[2]);
    return product ? pair_shape(operands[0], *product) : product;
  }
  const std::optional<Shape> shape = pair_shape(operands[0], operands[1]);
  // The script may have written this one in either order.
  return shape || op != CellOp::TimesLog ? shape : pair_shape(operands[1], operands[0]);
}

}  // namespace hoplop
