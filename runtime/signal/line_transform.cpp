#include "runtime/signal/line_transform.hpp"

#include <bit>
#include <cmath>
#include <numbers>

#include "runtime/base/buffer.hpp"
#include "runtime/base/parallel.hpp"
#include "runtime/reorganize/transpose.hpp"
#include "runtime/simd/targets.hpp"

#define HWY_TARGET_INCLUDE "runtime/signal/line_transform.cpp"
#include <hwy/foreach_target.h>

#include "runtime/simd/pack.hpp"

HWY_BEFORE_NAMESPACE();
namespace hoplop::HWY_NAMESPACE {

// One number from each of several lines.
struct Numbers {
  Pack real, imaginary;
};

HWY_INLINE Numbers operator+(Numbers x, Numbers y) { return {x.real + y.real, x.imaginary + y.imaginary}; }
HWY_INLINE Numbers operator-(Numbers x, Numbers y) { return {x.real - y.real, x.imaginary - y.imaginary}; }
HWY_INLINE Numbers operator*(Numbers x, std::complex<double> y) {
  const Pack real = splat(y.real()), imaginary = splat(y.imag());
  return {hn::NegMulAdd(x.imaginary, imaginary, x.real * real), hn::MulAdd(x.imaginary, real, x.real * imaginary)};
}

// Decimation in frequency, two halvings at a time. The results are left in bit-reversed order.
void butterflies(Numbers* x, Index length, const std::complex<double>* roots, Index root_step) {
  if (length == 2) {
    const Numbers sum = x[0] + x[1];
    x[1] = x[0] - x[1];
    x[0] = sum;
    return;
  }
  const Index quarter = length / 4;
  for (Index k = 0; k < quarter; ++k) {
    Numbers &a = x[k], &b = x[k + quarter], &c = x[k + 2 * quarter], &d = x[k + 3 * quarter];
    const Numbers even_sum = a + c, even_gap = a - c, odd_sum = b + d;
    const Numbers turned_gap{b.imaginary - d.imaginary, d.real - b.real};
    a = even_sum + odd_sum;
    b = even_sum - odd_sum;
    c = even_gap + turned_gap;
    d = even_gap - turned_gap;
    if (k == 0) continue;
    b = b * roots[2 * k * root_step];
    c = c * roots[k * root_step];
    d = d * roots[3 * k * root_step];
  }
  if (quarter > 1)
    for (Index part = 0; part < 4; ++part) butterflies(x + part * quarter, quarter, roots, 4 * root_step);
}

// Steps down a column are too long for the processor to foresee.
constexpr Index lookahead = 12;

// The next two move one part, real or imaginary, of up to `lanes` lines between their arrays and a run of Numbers.
void gather(const double* cells, const ComplexLines& layout, Index count, Index length, double* part) {
  if (cells && layout.line_step == 1) {
    for (Index k = 0; k < length; ++k) {
      __builtin_prefetch(cells + (k + lookahead) * layout.cell_step);
      store(load_or(cells + k * layout.cell_step, count, 0), part + 2 * lanes * k);
    }
    return;
  }
  if (!cells || count < lanes)
    for (Index k = 0; k < length; ++k) store(splat(0), part + 2 * lanes * k);
  if (cells) kernels::transpose_cells(cells, count, length, layout.line_step, part, 2 * lanes);
}

void scatter(const double* part, Index count, Index length, const ComplexLines& layout, double* cells) {
  if (layout.line_step != 1) return kernels::transpose_cells(part, length, count, 2 * lanes, cells, layout.line_step);
  for (Index k = 0; k < length; ++k) {
    __builtin_prefetch(cells + (k + lookahead) * layout.cell_step, 1);
    store_some(load(part + 2 * lanes * k), cells + k * layout.cell_step, count);
  }
}

void restore_order(Numbers* x, Index length, double scale) {
  const auto scaled = [&](Numbers y) HWY_ATTR { return Numbers{y.real * splat(scale), y.imaginary * splat(scale)}; };
  for (Index k = 0, reversed = 0; k < length; ++k) {
    if (k <= reversed) {
      const Numbers first = x[k];
      x[k] = scaled(x[reversed]);
      x[reversed] = scaled(first);
    }
    // Counting up flips a run of low bits, and so the same run of high bits in the mirror image.
    reversed ^= length - (length >> (std::countr_one(static_cast<std::uint64_t>(k)) + 1));
  }
}

void transform_some(const ComplexLines& from, const ComplexLines& to, Extent lines, Index length, double scale,
                    const Buffer<std::complex<double>>& roots) {
  Buffer<double> scratch(2 * lanes * length);
  auto* numbers = reinterpret_cast<Numbers*>(scratch.data());
  for (Index line = lines.begin; line < lines.end; line += lanes) {
    const Index count = std::min(lanes, lines.end - line), offset = line * from.line_step;
    gather(from.real ? from.real + offset : nullptr, from, count, length, &scratch[0]);
    gather(from.imaginary ? from.imaginary + offset : nullptr, from, count, length, &scratch[lanes]);
    if (length > 1) butterflies(numbers, length, roots.data(), roots.size() / length);
    restore_order(numbers, length, scale);
    scatter(&scratch[0], count, length, to, to.real + line * to.line_step);
    scatter(&scratch[lanes], count, length, to, to.imaginary + line * to.line_step);
  }
}

}  // namespace hoplop::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hoplop {

HWY_EXPORT(transform_some);

Buffer<std::complex<double>> roots_of_unity(Index count, Index n) {
  Buffer<std::complex<double>> roots(count);
  for (Index k = 0; k < count; ++k) {
    if (k >= n / 4)
      roots[k] = {roots[k - n / 4].imag(), -roots[k - n / 4].real()};
    else
      roots[k] = std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(n));
  }
  return roots;
}

void transform_lines(const ComplexLines& from, const ComplexLines& to, Index count, Index length, double scale) {
  static const auto short_roots = roots_of_unity(longest_short_line, longest_short_line);
  const auto roots = length <= longest_short_line ? short_roots : roots_of_unity(length, length);
  constexpr Index group = 8;  // Lines that share cache lines and packs stay in one task.
  parallel_for(ceil_div(count, group), grain_for(4 * group * length), [&](Extent groups) {
    const Extent lines{groups.begin * group, std::min(groups.end * group, count)};
    HWY_DYNAMIC_DISPATCH(transform_some)(from, to, lines, length, scale, roots);
  });
}

}  // namespace hoplop
#endif
