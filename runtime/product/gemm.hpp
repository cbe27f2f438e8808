#pragma once

#include "runtime/base/index.hpp"

namespace hoplop {

// A rectangle of dense cells inside a Buffer: cell (r, c) is `data[r * row_step + c * col_step]`.
struct Panel {
  const double* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index row_step = 0;
  Index col_step = 1;

  Panel transposed() const { return {data, cols, rows, col_step, row_step}; }
  Panel part(Extent r, Extent c) const {
    return {data + r.begin * row_step + c.begin * col_step, r.size(), c.size(), row_step, col_step};
  }
};

struct GemmOptions {
  bool accumulate = false;  // Add to `out` instead of overwriting it.
  bool upper_only = false;  // Cells below the diagonal may be left out.
};

// out = a %*% b on the calling thread. Rows of `out`, which lies in a Buffer, are `out_step` cells apart.
void gemm(const Panel& a, const Panel& b, double* out, Index out_step, GemmOptions options = {});

}  // namespace hoplop
