#include "runtime/statistics/moments.hpp"

#include <cmath>

#include "runtime/base/error.hpp"
#include "runtime/base/parallel.hpp"
#include "runtime/simd/targets.hpp"
#include "runtime/statistics/weighted_column.hpp"

#define HWY_TARGET_INCLUDE "runtime/statistics/moments.cpp"
#include <hwy/foreach_target.h>

#include "runtime/statistics/weighted_packs.hpp"

HWY_BEFORE_NAMESPACE();
namespace hoplop::HWY_NAMESPACE {

struct WeightedSum {
  double weight, sum;
  double center() const { return weight != 0 ? sum / weight : 0; }
};

HWY_INLINE WeightedSum weighted_sum(const double* x, const double* w, Index count) {
  Pack weight = splat(0), sum = splat(0);
  for (Index i = 0; i < count; i += lanes) {
    const Pack wi = load_weights(w, i, count);
    weight += wi;
    sum = hn::MulAdd(wi, load_or(x + i, count - i, 0), sum);
  }
  return {sum_of_lanes(weight), sum_of_lanes(sum)};
}

kernels::Moments block_moments(const double* x, const double* w, Index count) {
  const WeightedSum first = weighted_sum(x, w, count);
  const double center = first.center();
  Pack s1 = splat(0), s2 = s1, s3 = s1, s4 = s1;
  for (Index i = 0; i < count; i += lanes) {
    __builtin_prefetch(x + count + i);
    if (w) __builtin_prefetch(w + count + i);
    const Pack d = load_or(x + i, count - i, center) - splat(center);
    const Pack p1 = load_weights(w, i, count) * d, p2 = p1 * d, p3 = p2 * d;
    s1 += p1;
    s2 += p2;
    s3 += p3;
    s4 += p3 * d;
  }
  return {center, {first.weight, sum_of_lanes(s1), sum_of_lanes(s2), sum_of_lanes(s3), sum_of_lanes(s4)}, first.sum};
}

kernels::Comoment block_comoment(const double* x, const double* y, const double* w, Index count) {
  const WeightedSum first = weighted_sum(x, w, count);
  const double center_x = first.center(), center_y = weighted_sum(y, w, count).center();
  Pack sum_x = splat(0), sum_y = sum_x, sum_xy = sum_x;
  for (Index i = 0; i < count; i += lanes) {
    __builtin_prefetch(x + count + i);
    __builtin_prefetch(y + count + i);
    const Pack wi = load_weights(w, i, count);
    const Pack dx = wi * (load_or(x + i, count - i, center_x) - splat(center_x));
    const Pack dy = load_or(y + i, count - i, center_y) - splat(center_y);
    sum_x += dx;
    sum_y += wi * dy;
    sum_xy += dx * dy;
  }
  return {center_x, center_y, first.weight, sum_of_lanes(sum_x), sum_of_lanes(sum_y), sum_of_lanes(sum_xy)};
}

}  // namespace hoplop::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hoplop {

HWY_EXPORT(block_moments);
HWY_EXPORT(block_comoment);

namespace kernels {
namespace {

// Each block is read twice, the second time from the cache.
template <class Block>
auto fold_blocks(Index count, const Block& block) {
  constexpr Index block_size = 1024;
  const auto fold = [&](Extent part) {
    auto total = block(part.begin, std::min(block_size, part.size()));
    for (Index i = part.begin + block_size; i < part.end; i += block_size)
      total.merge(block(i, std::min(block_size, part.end - i)));
    return total;
  };
  return parallel_reduce({0, count}, 2 * cells_per_task, fold, [](auto& all, const auto& more) { all.merge(more); });
}

double common_center(double center, double weight, double other_center, double other_weight) {
  if (other_weight == 0) return center;
  return center + (other_center - center) * (std::abs(other_weight) / (std::abs(weight) + std::abs(other_weight)));
}

}  // namespace

// The binomial expansion of ((x - center) + shift)^k, in Horner's form.
void Moments::move_center(double to) {
  const double shift = center - to;
  for (int pass = 1; pass <= 4; ++pass)
    for (int k = 4; k >= pass; --k) sums[k] += shift * sums[k - 1];
  center = to;
}

void Moments::merge(Moments other) {
  move_center(common_center(center, weight(), other.center, other.weight()));
  other.move_center(center);
  for (std::size_t k = 0; k < sums.size(); ++k) sums[k] += other.sums[k];
  plain_sum += other.plain_sum;
}

double Moments::mean() const {
  const double precise = center + sums[1] / weight();
  return std::isfinite(precise) ? precise : plain_sum / weight();
}

double Moments::central(int order) const {
  Moments around_mean{0, sums};
  around_mean.move_center(sums[1] / weight());
  return around_mean.sums[order] / weight();
}

void Comoment::move_centers(double to_x, double to_y) {
  const double shift_x = center_x - to_x, shift_y = center_y - to_y;
  sum_x += shift_x * weight;
  sum_xy += shift_x * sum_y + shift_y * sum_x;
  sum_y += shift_y * weight;
  center_x = to_x;
  center_y = to_y;
}

void Comoment::merge(Comoment other) {
  move_centers(common_center(center_x, weight, other.center_x, other.weight),
               common_center(center_y, weight, other.center_y, other.weight));
  other.move_centers(center_x, center_y);
  weight += other.weight;
  sum_x += other.sum_x;
  sum_y += other.sum_y;
  sum_xy += other.sum_xy;
}

double Comoment::covariance() const {
  const double spread = sum_xy - sum_x * sum_y / weight;
  return weight == 1 && spread == spread ? 0 : spread / (weight - 1);
}

Moments moments_of(const Matrix& x, const Matrix* weights) {
  const WeightedColumn column(x, weights);
  return fold_blocks(column.size(), [&](Index i, Index count) {
    return HWY_DYNAMIC_DISPATCH(block_moments)(column.values(i), column.weights(i), count);
  });
}

Comoment comoment_of(const Matrix& x, const Matrix& y, const Matrix* weights) {
  const WeightedColumn column(x, weights);
  const Matrix other = y.dense();
  return fold_blocks(column.size(), [&](Index i, Index count) {
    return HWY_DYNAMIC_DISPATCH(block_comoment)(column.values(i), other.cells() + i, column.weights(i), count);
  });
}

double weighted_mean(const Matrix& x, const Matrix& w) {
  if (x.cols() != 1 || !x.same_shape(w))
    throw Error("a weighted mean needs two columns of one length, but these are {} and {}", x.shape(), w.shape());
  return moments_of(x, &w).mean();
}

}  // namespace kernels
}  // namespace hoplop
#endif
