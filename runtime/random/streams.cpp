#include "runtime/random/streams.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "runtime/cell/primitives.hpp"

namespace hoplop {
namespace {

// SystemDS skips from cell to cell in just the blocks that it expects to store as sparse, by this estimate of bytes.
bool skips_cells(double rows, double cols, double sparsity) {
  const double expected = std::floor(sparsity * rows * cols), share = expected / rows / cols;
  if (sparsity >= 1 || cols <= 1 || share >= 0.4) return false;
  if (expected == 0) return true;
  const double nonzeros = std::ceil(share * rows * cols), used_rows = std::min(rows, nonzeros);
  return 48 + 8 * rows + used_rows * std::floor(88 + 12 * std::max(4.0, nonzeros / used_rows)) < 96 + 8 * rows * cols;
}

// The Box-Muller transform, which makes two normal values from two uniform ones.
void normal_pairs(Lcg& source, Index pairs, double* out) {
  RandomBatch radius, angle, cosine;
  source.fill(out, 2 * pairs);
  for (Index i = 0; i < pairs; ++i) {
    radius[i] = out[2 * i];
    angle[i] = 2 * std::numbers::pi * out[2 * i + 1];
  }
  apply_cells(CellOp::Log, radius.data(), pairs, radius.data());
  for (Index i = 0; i < pairs; ++i) radius[i] *= -2;
  apply_cells(CellOp::Sqrt, radius.data(), pairs, radius.data());
  apply_cells(CellOp::Cos, angle.data(), pairs, cosine.data());
  apply_cells(CellOp::Sin, angle.data(), pairs, angle.data());
  for (Index i = 0; i < pairs; ++i) {
    out[2 * i] = radius[i] * cosine[i];
    out[2 * i + 1] = radius[i] * angle[i];
  }
}

}  // namespace

ValueStream::ValueStream(const RandomSpec& spec, std::int64_t block_seed) : spec_(spec), source_(block_seed) {
  if (spec.density == Density::Poisson) poisson_.emplace(spec.lambda, block_seed);
  if (spec.density == Density::Uniform)
    first_ = source_.real();
  else
    fill(&first_, 1);
}

std::int64_t ValueStream::position_seed() const {
  return first_ >= 1 ? INT64_MAX : first_ > -1 ? static_cast<std::int64_t>(first_ * 0x1p63) : INT64_MIN;
}

void ValueStream::fill(double* out, Index count) {
  if (spec_.density == Density::Uniform) return source_.fill(out, count, spec_.min, spec_.max - spec_.min);
  if (spec_.density == Density::Normal) return fill_normal(out, count);
  std::generate_n(out, count, [&] { return poisson_->next(); });
}

void ValueStream::fill_normal(double* out, Index count) {
  const double* end = out + count;
  if (count > 0 && spare_normal_) *out++ = *std::exchange(spare_normal_, std::nullopt);
  while (const Index pairs = std::min((end - out) / 2, random_batch)) {
    normal_pairs(source_, pairs, out);
    out += 2 * pairs;
  }
  if (out == end) return;
  double last[2];
  normal_pairs(source_, 1, last);
  *out = last[0];
  spare_normal_ = last[1];
}

void ValueStream::skip(Index count) {
  double ignored = 0;
  if (spec_.density == Density::Normal && count > 0) {
    if (std::exchange(spare_normal_, std::nullopt)) --count;
    source_.skip(count / 2 * 4);
    fill(&ignored, count % 2);
  } else if (poisson_) {
    while (count-- > 0) poisson_->next();
  } else {
    source_.skip(2 * count);
  }
}

PositionStream::PositionStream(Index rows, Index cols, double sparsity, std::int64_t seed)
    : source_(seed),
      cells_(rows * cols),
      sparsity_(sparsity),
      skipping_(skips_cells(static_cast<double>(rows), static_cast<double>(cols), sparsity)) {}

Index PositionStream::next_by_skipping(std::uint32_t* out) {
  // A huge, nearly empty matrix has many blocks that each need only a few draws.
  const Index draws = std::min(random_batch, 8 + static_cast<Index>(static_cast<double>(cells_ - passed_) * sparsity_));
  RandomBatch logs;
  source_.fill(logs.data(), draws);
  apply_cells(CellOp::Log, logs.data(), draws, logs.data());
  const double log_of_miss = 1 - sparsity_ < 1 ? std::log(1 - sparsity_) : -sparsity_;
  const auto past_the_end = static_cast<double>(cells_ + 1);
  for (Index i = 0; i < draws; ++i) {
    const double gap = std::min(logs[i] / log_of_miss, past_the_end);
    const auto whole = static_cast<Index>(gap);
    passed_ += whole + (static_cast<double>(whole) < gap);
    if (passed_ > cells_) return i;
    out[i] = static_cast<std::uint32_t>(passed_ - 1);
  }
  return draws;
}

Index PositionStream::next_by_testing(std::uint32_t* out) {
  const Index draws = std::min(random_batch, cells_ - passed_);
  RandomBatch reals;
  source_.fill(reals.data(), draws);
  Index chosen = 0;
  for (Index i = 0; i < draws; ++i) {
    out[chosen] = static_cast<std::uint32_t>(passed_ + i);
    chosen += reals[i] <= sparsity_;
  }
  passed_ += draws;
  return chosen;
}

}  // namespace hoplop
