#pragma once

#include "runtime/matrix/matrix.hpp"

namespace hoplop::kernels {

// Both have the shape of the input.
struct HouseholderQr {
  Matrix reflectors;  // Column j stands for the reflection I - 2 h t(h) / (t(h) h).
  Matrix triangle;
};

HouseholderQr householder_qr(const Matrix& a);

}  // namespace hoplop::kernels
