#pragma once

#include "runtime/matrix/matrix.hpp"

// Vectors get their signs by a fixed rule, so that threads and processors do not show in them.
namespace hoplop::kernels {

struct EigenPairs {
  Matrix values;  // An ascending column; only the real parts, if the matrix is not symmetric.
  Matrix vectors;
};

EigenPairs eigen(const Matrix& a);

// a = left %*% values %*% t(right), where `values` is diagonal and descends.
struct SingularTriples {
  Matrix left;
  Matrix values;
  Matrix right;
};

SingularTriples svd(const Matrix& a);

// Of a symmetric matrix with no negative eigenvalue.
Matrix symmetric_root(const Matrix& a);

}  // namespace hoplop::kernels
