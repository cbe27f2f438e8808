#include "runtime/linear/small_solve.hpp"

#include <cmath>

#include "runtime/simd/targets.hpp"

#define HWY_TARGET_INCLUDE "runtime/linear/small_solve.cpp"
#include <hwy/foreach_target.h>

#include "runtime/simd/pack.hpp"

HWY_BEFORE_NAMESPACE();
namespace hoplop::HWY_NAMESPACE {

// The columns are whole packs.
HWY_INLINE void subtract_multiple(double* row, double factor, const double* other, Extent cols) {
  for (Index c = cols.begin; c < cols.end; c += lanes)
    store(hn::NegMulAdd(splat(factor), load(other + c), load(row + c)), row + c);
}

// Each row holds the cells of `a` and then those of `b`, both padded to whole packs. Steps start at the pack that
// holds the pivot, and so leave rubbish below the diagonal.
bool eliminate(const Matrix& a, const Matrix& b, double* solution) {
  const Index n = a.rows();
  const Extent right{round_up(n, lanes), round_up(n, lanes) + round_up(b.cols(), lanes)};
  auto system = Buffer<double>::zeros(n * right.end);
  const auto row = [cells = system.data(), &right](Index r) { return cells + r * right.end; };
  for (Index r = 0; r < n; ++r) {
    std::copy_n(a.row(r), n, row(r));
    std::copy_n(b.row(r), b.cols(), row(r) + right.begin);
  }
  for (Index k = 0; k < n; ++k) {
    const Extent rest{k / lanes * lanes, right.end};
    Index best = k;
    for (Index r = k + 1; r < n; ++r)
      if (std::abs(row(r)[k]) > std::abs(row(best)[k])) best = r;
    const double pivot = row(best)[k];
    if (pivot == 0) return false;
    for (Index c = rest.begin; c < rest.end; c += lanes) {
      const Pack chosen = load(row(best) + c);
      store(load(row(k) + c), row(best) + c);
      store(chosen, row(k) + c);
    }
    for (Index r = k + 1; r < n; ++r) subtract_multiple(row(r), row(r)[k] / pivot, row(k), rest);
  }
  for (Index k = n - 1; k >= 0; --k) {
    for (Index c = right.begin; c < right.end; c += lanes) store(load(row(k) + c) / splat(row(k)[k]), row(k) + c);
    for (Index r = k - 1; r >= 0; --r) subtract_multiple(row(r), row(r)[k], row(k), right);
    std::copy_n(row(k) + right.begin, b.cols(), solution + k * b.cols());
  }
  return true;
}

}  // namespace hoplop::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hoplop {

HWY_EXPORT(eliminate);

std::optional<Matrix> kernels::solve_small(const Matrix& a, const Matrix& b) {
  Matrix x = Matrix::uninitialized(b.rows(), b.cols());
  if (!HWY_DYNAMIC_DISPATCH(eliminate)(a, b, x.mutable_cells())) return std::nullopt;
  return x;
}

}  // namespace hoplop
#endif
