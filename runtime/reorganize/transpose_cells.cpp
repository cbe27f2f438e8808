#include "runtime/reorganize/transpose.hpp"
#include "runtime/simd/targets.hpp"

#define HWY_TARGET_INCLUDE "runtime/reorganize/transpose_cells.cpp"
#include <hwy/foreach_target.h>

#include "runtime/simd/pack.hpp"

HWY_BEFORE_NAMESPACE();
namespace hoplop::HWY_NAMESPACE {

// The inner loop takes the longer side.
HWY_INLINE void transpose_edge(const double* from, Index rows, Index cols, Index from_step, double* to, Index to_step) {
  if (rows < cols) {
    for (Index r = 0; r < rows; ++r)
      for (Index c = 0; c < cols; ++c) to[c * to_step + r] = from[r * from_step + c];
  } else {
    for (Index c = 0; c < cols; ++c)
      for (Index r = 0; r < rows; ++r) to[c * to_step + r] = from[r * from_step + c];
  }
}

HWY_INLINE void transpose_4x4(const double* from, Index from_step, double* to, Index to_step) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  const hn::FixedTag<double, 4> four;
  const auto a = hn::LoadU(four, from), b = hn::LoadU(four, from + from_step);
  const auto c = hn::LoadU(four, from + 2 * from_step), d = hn::LoadU(four, from + 3 * from_step);
  const auto ab_even = hn::InterleaveLower(four, a, b), ab_odd = hn::InterleaveUpper(four, a, b);
  const auto cd_even = hn::InterleaveLower(four, c, d), cd_odd = hn::InterleaveUpper(four, c, d);
  hn::StoreU(hn::ConcatLowerLower(four, cd_even, ab_even), four, to);
  hn::StoreU(hn::ConcatLowerLower(four, cd_odd, ab_odd), four, to + to_step);
  hn::StoreU(hn::ConcatUpperUpper(four, cd_even, ab_even), four, to + 2 * to_step);
  hn::StoreU(hn::ConcatUpperUpper(four, cd_odd, ab_odd), four, to + 3 * to_step);
#else
  transpose_edge(from, 4, 4, from_step, to, to_step);
#endif
}

// Writes four rows of the result at a time, from a band of rows whose cache lines stay put meanwhile.
void transpose_block(const double* from, Index rows, Index cols, Index from_step, double* to, Index to_step) {
  constexpr Index band = 128;
  const Index whole_cols = cols / 4 * 4;
  for (Index first = 0; first < rows; first += band, from += band * from_step, to += band) {
    const Index height = std::min(band, rows - first), whole_rows = height / 4 * 4;
    for (Index c = 0; c < whole_cols && whole_rows > 0; c += 4)
      for (Index r = 0; r < whole_rows; r += 4)
        transpose_4x4(from + r * from_step + c, from_step, to + c * to_step + r, to_step);
    transpose_edge(from + whole_cols, whole_rows, cols - whole_cols, from_step, to + whole_cols * to_step, to_step);
    transpose_edge(from + whole_rows * from_step, height - whole_rows, cols, from_step, to + whole_rows, to_step);
  }
}

}  // namespace hoplop::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hoplop {

HWY_EXPORT(transpose_block);

void kernels::transpose_cells(const double* from, Index rows, Index cols, Index from_step, double* to, Index to_step) {
  HWY_DYNAMIC_DISPATCH(transpose_block)(from, rows, cols, from_step, to, to_step);
}

}  // namespace hoplop
#endif
