#pragma once

#include <optional>

#include "runtime/matrix/matrix.hpp"

namespace hoplop::kernels {

// A column and perhaps its weights, both dense.
class WeightedColumn {
 public:
  WeightedColumn(const Matrix& values, const Matrix* weights) : values_(values.dense()) {
    if (weights) weights_ = weights->dense();
  }

  Index size() const { return values_.size(); }
  const double* values(Index from = 0) const { return values_.cells() + from; }
  // Null if every weight is 1.
  const double* weights(Index from = 0) const { return weights_ ? weights_->cells() + from : nullptr; }

 private:
  Matrix values_;
  std::optional<Matrix> weights_;
};

}  // namespace hoplop::kernels
