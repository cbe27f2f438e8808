#pragma once

#include "runtime/base/index.hpp"
#include "runtime/matrix/range.hpp"

namespace hoplop {

struct Summary {
  Range range;
  Index nonzeros = 0;
};

// One parallel pass over cells that lie in a Buffer.
Summary summarize(const double* cells, Index count);

}  // namespace hoplop
