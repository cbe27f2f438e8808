#pragma once

#include "runtime/product/gemm.hpp"

namespace hoplop::kernels {

void gemm_on_threads(const Panel& a, const Panel& b, double* out, Index out_step, GemmOptions options);

// a %*% b on all threads. Where a is b transposed, only half of the result is computed.
Matrix dense_product(const Panel& a, const Panel& b);

// Adds dense `more` to `total`, for merging partial products.
void add_into(Matrix& total, const Matrix& more);

// Copies the cells above the diagonal of a dense square matrix to their places below it.
void mirror_upper_triangle(Matrix& square);

}  // namespace hoplop::kernels
