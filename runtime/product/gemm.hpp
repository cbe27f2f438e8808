#pragma once

#include "runtime/matrix/panel.hpp"

namespace hoplop {

struct GemmOptions {
  bool accumulate = false;  // Add to `out` instead of overwriting it.
  bool upper_only = false;  // Cells below the diagonal may be left out.
};

// out = a %*% b on the calling thread. Rows of `out`, which lies in a Buffer, are `out_step` cells apart.
void gemm(const Panel& a, const Panel& b, double* out, Index out_step, GemmOptions options = {});

}  // namespace hoplop
