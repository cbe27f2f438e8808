#pragma once

#include <span>

#include "runtime/matrix/matrix.hpp"

namespace hoplop::kernels {

// Both give 0 x 0 for no parts, and may move from the first part. If that has no other owner it grows in place
// where it can, so that appending in a loop takes linear time. Dense matrices grow in place only downwards.
Matrix bind_rows(std::span<Matrix> parts);
Matrix bind_columns(std::span<Matrix> parts);

}  // namespace hoplop::kernels
