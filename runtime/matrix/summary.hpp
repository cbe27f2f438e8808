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

// These two work on the calling thread.
Index count_nonzeros(const double* cells, Index count);
void list_nonzeros(const double* cells, Index count, std::int32_t* positions, double* values);

}  // namespace hoplop
