#pragma once

#include "runtime/cell/cell_op.hpp"
#include "runtime/matrix/matrix.hpp"

// Operators on a batch whose columns are equal runs, one for each channel. What belongs to channels is a column.
namespace hoplop::kernels {

// `images op values`, with each channel's value for all of its cells.
Matrix per_channel(CellOp op, Matrix images, const Matrix& values);

struct ChannelMoments {
  Matrix mean;
  Matrix variance;  // Of the population.
};

ChannelMoments channel_moments(const Matrix& images, Index channels);

// Each cell becomes (x - mean) * inverse_deviation * gamma + beta.
struct Normalization {
  Matrix mean;
  Matrix inverse_deviation;
  Matrix gamma;
};

Matrix normalize(const Matrix& images, const Normalization& how, const Matrix& beta);

struct NormalizationGradients {
  Matrix images;
  Matrix gamma;
  Matrix beta;
};

// For training, where the mean and the deviation come from the batch itself.
NormalizationGradients normalization_gradients(const Matrix& images, const Matrix& gradient, const Normalization& how);

}  // namespace hoplop::kernels
