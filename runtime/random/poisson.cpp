#include "runtime/random/poisson.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

namespace hoplop {
namespace {

using std::numbers::ln2;
using std::numbers::pi;

constexpr double least_mean_for_rejection = 40;

// std::lgamma writes a global.
double log_factorial(double n) {
  int sign = 0;
  return lgamma_r(n + 1, &sign);
}

}  // namespace

PoissonStream::PoissonStream(double mean, std::int64_t seed)
    : source_(seed),
      whole_(mean < least_mean_for_rejection ? 0 : std::floor(mean)),
      rest_(mean - whole_),
      product_bound_(std::exp(-rest_)) {
  if (whole_ == 0) return;
  reach_ = std::sqrt(whole_ * std::log(32 * whole_ / pi + 1));
  const double spread = 2 * whole_ + reach_;
  const double body = std::sqrt(pi * spread) * std::exp(1 / (8 * whole_));
  const double tail = (spread / reach_) * std::exp(-reach_ * (1 + reach_) / spread);
  body_share_ = body / (body + tail + 1);
  tail_share_ = tail / (body + tail + 1);
}

double PoissonStream::next() {
  const double from_rest = rest_ > 0 ? by_products() : 0;
  return whole_ > 0 ? from_rest + whole_ + by_rejection() : from_rest;
}

double PoissonStream::by_products() {
  double count = 0;
  for (double product = 1; count < 1000 * rest_; ++count) {
    product *= source_.real();
    if (product < product_bound_) break;
  }
  return count;
}

// Devroye's method; gives the distance from the mode.
double PoissonStream::by_rejection() {
  const double spread = 2 * whole_ + reach_;
  for (;;) {
    const double choice = source_.real();
    if (choice > body_share_ + tail_share_) return 0;
    double x = 0, log_height = 0;
    if (choice <= body_share_) {
      const double n = normal();
      x = n * std::sqrt(whole_ + reach_ / 2) - 0.5;
      if (x > reach_ || x < -whole_) continue;
      log_height = -exponential() - n * n / 2 + 1 / (8 * whole_);
    } else {
      x = reach_ + (spread / reach_) * exponential();
      log_height = -exponential() - reach_ * (x + 1) / spread;
    }
    const double y = x < 0 ? std::floor(x) : std::ceil(x);
    if (accepts(y, log_height, x < 0)) return y;
  }
}

// Three cheap bounds settle most candidates before the exact density is needed.
bool PoissonStream::accepts(double y, double log_height, bool below_mode) const {
  const double t = y * (y + 1) / (2 * whole_);
  if (!below_mode && log_height < -t) return true;
  const double upper = t * ((2 * y + 1) / (6 * whole_) - 1);
  if (log_height < upper - t * t / (3 * (whole_ + (below_mode ? y + 1 : 0)))) return true;
  if (log_height > upper) return false;
  return log_height < y * std::log(whole_) - log_factorial(y + whole_) + log_factorial(whole_);
}

double PoissonStream::normal() {
  if (spare_normal_) return *std::exchange(spare_normal_, std::nullopt);
  const double angle = 2 * pi * source_.real();
  const double radius = std::sqrt(-2 * std::log(source_.real()));
  spare_normal_ = radius * std::sin(angle);
  return radius * std::cos(angle);
}

// The method of Ahrens and Dieter.
double PoissonStream::exponential() {
  // Doubling until it reaches a half is done on the exponent, which spares a branch that cannot be predicted.
  const auto bits = std::bit_cast<std::int64_t>(std::max(source_.real(), 0x1p-53));
  const std::int64_t doublings = 1022 - (bits >> 52);
  const double u = 2 * std::bit_cast<double>(bits + (doublings << 52)) - 1, base = static_cast<double>(doublings) * ln2;
  if (u <= ln2) return base + u;
  double least = source_.real(), term = ln2, series = ln2;
  for (int j = 2; u > series && j < 20; ++j) {
    term *= ln2 / j;
    series += term;
    least = std::min(least, source_.real());
  }
  return base + ln2 * least;
}

}  // namespace hoplop
