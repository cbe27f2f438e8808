#pragma once

#include "runtime/matrix/matrix.hpp"

namespace hoplop::kernels {

// Products with a sparse `a`. They skip its zeros, whatever those would have met in `b`.

// a %*% b, with b in either format.
Matrix sparse_product(const Matrix& a, const Matrix& b);

// The cells of a %*% b, both sparse, at the places in some rows of `pattern`. `out` is indexed like its non-zeros.
void sample_sparse_product(const Csr& pattern, Extent rows, const Matrix& a, const Matrix& b, double* out);

// t(a) %*% b, with b in either format.
Matrix sparse_cross_product(const Matrix& a, const Matrix& b);

}  // namespace hoplop::kernels
