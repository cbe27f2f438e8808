#include "runtime/signal/fourier.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "runtime/base/error.hpp"
#include "runtime/base/parallel.hpp"
#include "runtime/reorganize/transpose.hpp"
#include "runtime/signal/line_transform.hpp"

namespace hoplop::kernels {
namespace {

using Complex = std::complex<double>;

bool is_power_of_two(Index n) { return n > 0 && std::has_single_bit(static_cast<std::uint64_t>(n)); }

// Without the operator's checks for NaN, which cost more than the product.
Complex times(Complex x, Complex y) {
  return {x.real() * y.real() - x.imag() * y.imag(), x.real() * y.imag() + x.imag() * y.real()};
}

// Swapping the parts of input and output turns the forward transform into the inverse.
ComplexLines rows_of(double* real, double* imaginary, Index cols, Direction direction) {
  if (direction == Direction::Inverse) std::swap(real, imaginary);
  return {real, imaginary, cols, 1};
}

ComplexLines rows_of(Spectrum& x, Direction direction) {
  return rows_of(x.real.mutable_cells(), x.imaginary.mutable_cells(), x.real.cols(), direction);
}

double scale_for(Index length, Direction direction) {
  return direction == Direction::Inverse ? 1 / static_cast<double>(length) : 1;
}

ComplexLines from_line(const ComplexLines& x, Index line, Index line_step, Index cell_step) {
  const auto start = [&](double* cells) { return cells ? cells + line * x.line_step : nullptr; };
  return {start(x.real), start(x.imaginary), line_step, cell_step};
}

// The four-step method: a long row is laid out as a matrix, whose columns and then rows are transformed.
// Between the two, cell (r, c) is multiplied by root number r * c, which is the product of one from each table.
void transform_long_rows(const ComplexLines& from, const ComplexLines& to, Index count, Index length, double scale) {
  const Index height = Index{1} << std::countr_zero(static_cast<std::uint64_t>(length)) / 2;
  const Index width = length / height;
  const int width_bits = std::countr_zero(static_cast<std::uint64_t>(width));
  const Buffer<Complex> coarse = roots_of_unity(height, height), fine = roots_of_unity(width, length);
  parallel_each(count, [&](Index line) {
    Buffer<double> real(length), imaginary(length);
    const ComplexLines rows{real.data(), imaginary.data(), width, 1};
    transform_lines(from_line(from, line, 1, width), from_line(rows, 0, 1, width), width, height, scale);
    parallel_for(height, grain_for(4 * width), [&](Extent part) {
      for (Index r = part.begin; r < part.end; ++r) {
        for (Index c = 0, i = r * width; c < width; ++c, ++i) {
          const Complex root = times(coarse[r * c >> width_bits], fine[r * c & (width - 1)]);
          const Complex turned = times({real[i], imaginary[i]}, root);
          real[i] = turned.real();
          imaginary[i] = turned.imag();
        }
      }
    });
    transform_lines(rows, from_line(to, line, 1, height), height, width, 1);
  });
}

void transform_rows(const ComplexLines& from, const ComplexLines& to, Index count, Index length, double scale) {
  (length <= longest_short_line ? transform_lines : transform_long_rows)(from, to, count, length, scale);
}

Spectrum transposed(const Spectrum& x) { return {transpose(x.real).dense(), transpose(x.imaginary).dense()}; }

void expect_same_shape(const Signal& x) {
  if (x.imaginary && !x.imaginary->same_shape(x.real))
    throw Error("the real and imaginary parts must have one shape, but they are {} and {}", x.real.shape(),
                x.imaginary->shape());
}

// One row for each window of each row of `x`.
Matrix cut_into_windows(const Matrix& x, Index count, Index window, Index step) {
  check_dimensions(count, window);
  const Matrix cells = x.dense();
  Matrix windows = Matrix::uninitialized(x.rows(), count * window).reshaped_view(x.rows() * count, window);
  double* out = windows.mutable_cells();
  parallel_for(windows.rows(), grain_for(window), [&](Extent part) {
    for (Index w = part.begin; w < part.end; ++w) {
      const Index first = w % count * step, size = std::min(window, x.cols() - first);
      std::fill_n(std::copy_n(cells.row(w / count) + first, size, out + w * window), window - size, 0.0);
    }
  });
  return windows;
}

}  // namespace

Spectrum fourier_of_rows(const Signal& x, Direction direction) {
  expect_same_shape(x);
  const Index rows = x.real.rows(), cols = x.real.cols();
  if (!is_power_of_two(cols))
    throw Error("a Fourier transform needs a power of two as the number of columns, but the matrix is {}",
                x.real.shape());
  const Matrix real = x.real.dense(), imaginary = x.imaginary ? x.imaginary->dense() : real;
  const ComplexLines from = rows_of(const_cast<double*>(real.cells()),
                                    x.imaginary ? const_cast<double*>(imaginary.cells()) : nullptr, cols, direction);
  Spectrum result{Matrix::uninitialized(rows, cols), Matrix::uninitialized(rows, cols)};
  transform_rows(from, rows_of(result, direction), rows, cols, scale_for(cols, direction));
  return result;
}

Spectrum fourier_2d(const Signal& x, Direction direction) {
  const Index rows = x.real.rows(), cols = x.real.cols();
  if (!is_power_of_two(rows))
    throw Error("a Fourier transform needs a power of two as the number of rows, but the matrix is {}", x.real.shape());
  Spectrum result = fourier_of_rows(x, direction);
  if (rows == 1) return result;
  if (rows <= longest_short_line || cols >= 16) {
    const ComplexLines columns = from_line(rows_of(result, direction), 0, 1, cols);
    transform_lines(columns, columns, cols, rows, scale_for(rows, direction));
    return result;
  }
  result = transposed(result);
  const ComplexLines columns = rows_of(result, direction);
  transform_rows(columns, columns, cols, rows, scale_for(rows, direction));
  return transposed(result);
}

Spectrum short_time_fourier(const Signal& x, Index window, Index overlap) {
  expect_same_shape(x);
  if (!is_power_of_two(window)) throw Error("stft needs a power of two as the size of a window, but it is {}", window);
  if (overlap < 0 || overlap >= window)
    throw Error("stft needs an overlap from 0 to {} for this window, but it is {}", window - 1, overlap);
  const Index step = window - overlap, count = ceil_div(std::max(x.real.cols() - overlap, Index{0}), step);
  Signal windows{cut_into_windows(x.real, count, window, step)};
  if (x.imaginary) windows.imaginary = cut_into_windows(*x.imaginary, count, window, step);
  const Spectrum result = fourier_of_rows(windows, Direction::Forward);
  return {result.real.reshaped_view(x.real.rows(), count * window),
          result.imaginary.reshaped_view(x.real.rows(), count * window)};
}

}  // namespace hoplop::kernels
