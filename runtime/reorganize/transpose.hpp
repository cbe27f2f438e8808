#pragma once

#include "runtime/matrix/matrix.hpp"

namespace hoplop::kernels {

// The transpose of a dense vector shares its cells.
Matrix transpose(const Matrix& x);

// Sets `to[c * to_step + r]` to `from[r * from_step + c]`, on the caller's thread. It reads no other cells.
void transpose_cells(const double* from, Index rows, Index cols, Index from_step, double* to, Index to_step);

// Keeps the format, whichever would be best.
Csr transpose(const Csr& x, Index cols);

}  // namespace hoplop::kernels
