#pragma once

#include <complex>

#include "runtime/base/buffer.hpp"

namespace hoplop {

// Lines of complex numbers: number k of line l lies at `l * line_step + k * cell_step` in both arrays.
// One of the two steps is 1. An input array that is null stands for zeros.
struct ComplexLines {
  double* real;
  double* imaginary;
  Index line_step;
  Index cell_step;
};

// Lines up to this length are transformed in cache.
constexpr Index longest_short_line = 8192;

// Writes the discrete Fourier transforms of `count` lines, times `scale`, on all threads. The length is a power of two.
// Each SIMD lane takes one line, so this is for many lines or short ones. `to` may be `from`.
void transform_lines(const ComplexLines& from, const ComplexLines& to, Index count, Index length, double scale);

// exp(-2 pi i k / n) for k below `count`, exact on the axes. n is a power of two from 4.
Buffer<std::complex<double>> roots_of_unity(Index count, Index n);

}  // namespace hoplop
