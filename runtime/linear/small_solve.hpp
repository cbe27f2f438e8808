#pragma once

#include <optional>

#include "runtime/matrix/matrix.hpp"

namespace hoplop::kernels {

// Small systems take less time than it takes to cut them into blocks, and scripts solve thousands of them from all
// threads.
constexpr bool is_small_system(Index unknowns, Index right_sides) { return unknowns <= 64 && right_sides <= 64; }

// Gaussian elimination with row pivoting, on dense operands. Nothing if a pivot is exactly zero.
std::optional<Matrix> solve_small(const Matrix& a, const Matrix& b);

}  // namespace hoplop::kernels
