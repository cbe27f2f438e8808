#pragma once

#include "runtime/matrix/matrix.hpp"

namespace hoplop::kernels {

// Products with a sparse `a`, on all threads. They skip its zeros, whatever those would have met in `b`.

// a %*% b, with b in either format.
Matrix sparse_product(const Matrix& a, const Matrix& b);

// t(a) %*% b, with b in either format.
Matrix sparse_cross_product(const Matrix& a, const Matrix& b);

}  // namespace hoplop::kernels
