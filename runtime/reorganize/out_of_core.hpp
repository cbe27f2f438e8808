#pragma once

#include "runtime/matrix/matrix.hpp"

// Moving the cells of a spilled matrix far apart would fetch a page for each. These fill one panel of the result at a
// time, which stays in memory while the input streams by in order.
namespace hoplop::kernels {

// Whether a matrix is dense, may have spilled, and is larger than such a panel.
bool needs_panels(const Matrix& x);

Matrix transpose_by_panels(const Matrix& x);
Matrix pick_rows_by_panels(const Matrix& x, const Buffer<Index>& rows);

}  // namespace hoplop::kernels
