#pragma once

#include "runtime/matrix/matrix.hpp"

namespace hoplop::kernels {

// permutation %*% a = lower %*% upper
struct LuFactors {
  Matrix permutation;
  Matrix lower;
  Matrix upper;
};

// A pivot below 1e-11 in magnitude is an error for `lu`, and makes the determinant exactly 0.
LuFactors lu(const Matrix& a);
double determinant(const Matrix& a);

// The lower factor.
Matrix cholesky(const Matrix& a);

}  // namespace hoplop::kernels
