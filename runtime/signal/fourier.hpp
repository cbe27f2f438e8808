#pragma once

#include <optional>

#include "runtime/matrix/matrix.hpp"

namespace hoplop::kernels {

struct Signal {
  Matrix real;
  std::optional<Matrix> imaginary;  // Zeros if absent.
};

struct Spectrum {
  Matrix real;
  Matrix imaginary;
};

// The inverse transform is the one that is scaled.
enum class Direction : bool { Forward, Inverse };

// Discrete Fourier transforms, whose lengths must be powers of two.
Spectrum fourier_of_rows(const Signal& x, Direction direction);
Spectrum fourier_2d(const Signal& x, Direction direction);

// The transforms of overlapping windows of each row, side by side. The last window is padded with zeros.
Spectrum short_time_fourier(const Signal& x, Index window, Index overlap);

}  // namespace hoplop::kernels
