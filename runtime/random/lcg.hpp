#pragma once

#include <cstdint>

#include "runtime/base/index.hpp"

namespace hoplop {

// Some number of steps of the generator below, as one multiplication and one addition.
struct LcgJump {
  std::uint64_t factor = 1;
  std::uint64_t addend = 0;

  constexpr std::uint64_t operator()(std::uint64_t state) const { return state * factor + addend; }
  constexpr LcgJump then(LcgJump next) const { return {factor * next.factor, next(addend)}; }
};

// The 48-bit linear congruential generator of java.util.Random. The state sits in the top bits of a word,
// so that overflow does the reduction.
class Lcg {
 public:
  static constexpr std::uint64_t multiplier = 0x5DEECE66D;
  static constexpr LcgJump one_step = {multiplier, std::uint64_t{11} << 16};

  static constexpr LcgJump jump_of(Index steps) {
    LcgJump total;
    for (LcgJump power = one_step; steps > 0; steps /= 2, power = power.then(power))
      if (steps % 2 != 0) total = total.then(power);
    return total;
  }

  explicit Lcg(std::int64_t seed) : state_((static_cast<std::uint64_t>(seed) ^ multiplier) << 16) {}

  std::uint32_t bits(int count) {
    state_ = one_step(state_);
    return static_cast<std::uint32_t>(state_ >> (64 - count));
  }

  // In [0, 1); two steps.
  double real() {
    const std::int64_t high = bits(26);
    return static_cast<double>((high << 27) + bits(27)) * 0x1p-53;
  }

  // Two steps.
  std::uint64_t word() {
    constexpr LcgJump two_steps = jump_of(2);
    const std::uint64_t high = one_step(state_) >> 32;
    state_ = two_steps(state_);
    return (high << 32) + static_cast<std::uint64_t>(static_cast<std::int32_t>(state_ >> 32));
  }

  // In [0, bound), for a bound below 2^31.
  std::uint32_t below(std::uint32_t bound) {
    if ((bound & (bound - 1)) == 0) return static_cast<std::uint32_t>((std::uint64_t{bound} * bits(31)) >> 31);
    for (;;) {
      const std::uint32_t draw = bits(31), rest = draw % bound;
      if (draw - rest + (bound - 1) < 1U << 31) return rest;
    }
  }

  void skip(Index steps) { state_ = jump_of(steps)(state_); }

  // Writes `offset + scale * real()` that many times, in SIMD lanes.
  void fill(double* out, Index count, double offset = 0, double scale = 1);

 private:
  std::uint64_t state_;
};

}  // namespace hoplop
