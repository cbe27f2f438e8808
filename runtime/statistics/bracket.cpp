#include "runtime/statistics/bracket.hpp"

#include <bit>
#include <cmath>

#include "runtime/base/error.hpp"
#include "runtime/base/parallel.hpp"
#include "runtime/simd/targets.hpp"

#define HWY_TARGET_INCLUDE "runtime/statistics/bracket.cpp"
#include <hwy/foreach_target.h>

#include "runtime/statistics/weighted_packs.hpp"

HWY_BEFORE_NAMESPACE();
namespace hoplop::HWY_NAMESPACE {

kernels::Bracket bracket_part(const double* x, const double* w, Index count, double low, double high, bool collect) {
  constexpr Index block = 1024;
  kernels::Bracket bracket;
  Pack below = splat(0), at_low = below, inside = below, at_high = below;
  for (Index first = 0; first < count; first += block) {
    // Few cells are inside, so they are only marked here. Highway's Compress copies a table on each call.
    std::uint64_t marks[block / 64] = {};
    Pack sum = splat(0);
    for (Index i = first, end = std::min(count, first + block); i < end; i += lanes) {
      const Pack xi = load(x + i), wi = load_weights(w, i, count);
      const Mask is_inside = hn::And(hn::And(xi > splat(low), xi < splat(high)), wi > splat(0));
      below += hn::IfThenElseZero(xi < splat(low), wi);
      at_low += hn::IfThenElseZero(xi == splat(low), wi);
      at_high += hn::IfThenElseZero(xi == splat(high), wi);
      inside += hn::IfThenElseZero(is_inside, wi);
      sum += hn::IfThenElseZero(is_inside, wi * xi);
      std::uint8_t bits[8];
      hn::StoreMaskBits(tag, is_inside, bits);
      marks[(i - first) >> 6] |= std::uint64_t{bits[0]} << (i & 63);
    }
    bracket.inside_sum += sum_of_lanes(sum);
    for (Index word = 0; collect && word < block / 64; ++word) {
      for (std::uint64_t left = marks[word]; left != 0; left &= left - 1) {
        const Index i = first + 64 * word + std::countr_zero(left);
        bracket.values.push_back(x[i]);
        bracket.weights.push_back(w ? w[i] : 1);
      }
    }
  }
  bracket.below = sum_of_lanes(below);
  bracket.at_low = sum_of_lanes(at_low);
  bracket.inside = sum_of_lanes(inside);
  bracket.at_high = low < high ? sum_of_lanes(at_high) : 0;
  return bracket;
}

// NaN if one is no frequency.
double sum_frequencies(const double* w, Index count) {
  Pack sum = splat(0);
  for (Index i = 0; i < count; i += lanes) {
    const Pack wi = load_weights(w, i, count);
    sum += hn::IfThenElse(wi == hn::Abs(hn::Floor(wi)), wi, splat(not_a_number));
  }
  return sum_of_lanes(sum);
}

}  // namespace hoplop::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hoplop {

HWY_EXPORT(bracket_part);
HWY_EXPORT(sum_frequencies);

namespace kernels {

void Bracket::merge(const Bracket& other) {
  below += other.below;
  at_low += other.at_low;
  inside += other.inside;
  at_high += other.at_high;
  inside_sum += other.inside_sum;
  values.insert(values.end(), other.values.begin(), other.values.end());
  weights.insert(weights.end(), other.weights.begin(), other.weights.end());
}

Bracket bracket_between(const WeightedColumn& column, double low, double high, bool collect) {
  const auto bracket = [&](Extent part) {
    return HWY_DYNAMIC_DISPATCH(bracket_part)(column.values(part.begin), column.weights(part.begin), part.size(), low,
                                              high, collect);
  };
  const Index grain = std::max(2 * cells_per_task, column.size() / 256);
  return parallel_reduce({0, column.size()}, grain, bracket,
                         [](Bracket& all, const Bracket& more) { all.merge(more); });
}

double total_frequency(const WeightedColumn& column, Index first_row) {
  const double* weights = column.weights();
  if (!weights) return static_cast<double>(column.size());
  const double total = parallel_reduce(
      {0, column.size()}, 4 * cells_per_task,
      [&](Extent part) { return HWY_DYNAMIC_DISPATCH(sum_frequencies)(weights + part.begin, part.size()); },
      [](double& all, double more) { all += more; });
  if (total < 0x1p53) return total;
  for (Index i = 0; i < column.size(); ++i)
    if (weights[i] != std::abs(std::floor(weights[i])))
      throw Error("the weights must be whole numbers, 0 or more, but the one in row {} is {}", first_row + i + 1,
                  weights[i]);
  throw Error("the weights add up to {}, but the limit is 2^53", total);
}

}  // namespace kernels
}  // namespace hoplop
#endif
