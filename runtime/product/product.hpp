#pragma once

#include "runtime/matrix/matrix.hpp"

namespace hoplop::kernels {

// Which factors of a product are to be read as their transposes.
struct Transposed {
  bool left = false;
  bool right = false;
};

// The matrix product in any mix of formats, on all threads. Zero times NaN or infinity is NaN.
Matrix product(const Matrix& left, const Matrix& right, Transposed transposed = {});

}  // namespace hoplop::kernels
