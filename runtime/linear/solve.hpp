#pragma once

#include "runtime/matrix/matrix.hpp"

namespace hoplop::kernels {

// Both fail only if `a` is exactly singular. Being singular up to rounding gives some result, as scripts expect.
Matrix solve(const Matrix& a, const Matrix& b);
Matrix inverse(const Matrix& a);

}  // namespace hoplop::kernels
