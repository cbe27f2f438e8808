#pragma once

#include <optional>

#include "runtime/matrix/matrix.hpp"

namespace hoplop {

// Cell operators leave a dense result dense, though `X > 0.99` is nearly all zeros. For such a large dense matrix,
// this estimates the non-zeros from a sample. It gives nothing for any other.
std::optional<double> nonzeros_if_nearly_empty(const Matrix& x);

}  // namespace hoplop
