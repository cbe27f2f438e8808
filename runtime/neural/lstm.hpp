#pragma once

#include "runtime/matrix/matrix.hpp"

// A layer of M long short-term memory units, on N sequences of T steps with D features each.
namespace hoplop::kernels {

// The gradients of the inputs come in the same form.
struct LstmInputs {
  Matrix x;        // N x T*D
  Matrix weights;  // (D + M) x 4M, for the gates in the order input, forget, output, candidate.
  Matrix bias;     // 1 x 4M
  Matrix hidden;   // N x M, before the first step.
  Matrix memory;   // Likewise.
};

// Each has a row for each step.
struct LstmHistory {
  Matrix hidden;  // T x N*M
  Matrix memory;  // T x N*M
  Matrix gates;   // T x N*4M, after activation.
};

struct LstmOutputs {
  Matrix y;  // N x T*M if `sequences`, else the last step's N x M.
  Matrix memory;
  LstmHistory history;
};

LstmOutputs lstm(const LstmInputs& inputs, bool sequences);

LstmInputs lstm_gradients(const LstmInputs& inputs, bool sequences, const Matrix& y_gradient,
                          const Matrix& memory_gradient, const LstmHistory& history);

}  // namespace hoplop::kernels
