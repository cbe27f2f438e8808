#pragma once

#include "runtime/matrix/panel.hpp"

namespace hoplop {

// Products of some rows of a sparse matrix with dense panels whose columns are adjacent, on the calling thread.
// They skip the zeros, so the caller must see to NaN and infinities in the panels. Outputs have no gaps.

// out = a[rows, ] %*% b
void multiply_sparse(const Csr& a, Extent rows, const Panel& b, double* out);

// out += t(a[rows, ]) %*% b, where b has one row for each of `rows`.
void add_sparse_cross_product(const Csr& a, Extent rows, const Panel& b, double* out);

// The cells of u %*% t(v) at which `pattern[rows, ]` is not zero, written to their places among all its non-zeros.
void sample_product(const Csr& pattern, Extent rows, const Panel& u, const Panel& v, double* out);

}  // namespace hoplop
