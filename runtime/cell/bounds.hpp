#pragma once

#include <span>

#include "runtime/base/index.hpp"
#include "runtime/cell/cell_op.hpp"
#include "runtime/matrix/range.hpp"

namespace hoplop {

constexpr Range any_cell{-infinity, infinity, true, true};

constexpr bool is_point(const Range& range) { return range.has_nan ? range.min > range.max : range.min == range.max; }
constexpr bool is_zero(const Range& range) { return range.min == 0 && range.max == 0 && !range.has_nan; }

// A range that holds `op` of any cells from these ranges. This is how a kernel proves that it may skip zeros.
Range bound(CellOp op, std::span<const Range> operands);

// The same for the cells of a matrix product with this inner dimension.
Range bound_product(const Range& left, const Range& right, Index inner);

}  // namespace hoplop
