#pragma once

#include "runtime/matrix/matrix.hpp"

namespace hoplop {

// Calls `visit(col, value)` along one row of a dense or sparse matrix.
template <class Visit>
void for_each_nonzero(const Matrix& x, Index r, const Visit& visit) {
  if (x.is_sparse()) {
    const SparseRow row = x.csr().row(r);
    for (Index i = 0; i < row.size; ++i) visit(row.columns[i], row.values[i]);
    return;
  }
  const double* row = x.row(r);
  for (Index c = 0, cols = x.cols(); c < cols; ++c)
    if (row[c] != 0) visit(c, row[c]);
}

}  // namespace hoplop
