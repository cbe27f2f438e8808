#pragma once

#include "runtime/neural/windows.hpp"

namespace hoplop::kernels {

// A maximum ignores the padding, and its gradient goes to the first cell that has it. An average counts padding as 0.
enum class Pooling : bool { Max, Average };

Matrix pool(Pooling how, const Matrix& images, const Windows& windows);
Matrix pooling_gradient(Pooling how, const Matrix& images, const Matrix& gradient, const Windows& windows);

}  // namespace hoplop::kernels
