#pragma once

#include <span>

#include "runtime/matrix/matrix.hpp"

namespace hoplop::kernels {

// The positions of the rows of `x`, sorted by some columns, the main one first. Ties keep their order.
Buffer<Index> row_order(const Matrix& x, std::span<const Index> by, bool decreasing);

// Those rows themselves.
Matrix sort_rows(const Matrix& x, std::span<const Index> by, bool decreasing);

// Positions as a column of row numbers, which count from 1.
Matrix to_row_numbers(const Buffer<Index>& positions);

}  // namespace hoplop::kernels
