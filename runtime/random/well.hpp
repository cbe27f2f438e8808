#pragma once

#include <array>
#include <cstdint>

#include "runtime/random/lcg.hpp"

namespace hoplop {

// The generator WELL1024a.
class Well {
 public:
  // The state is drawn from `source`.
  explicit Well(Lcg source) {
    for (std::uint32_t& entry : state_) entry = source.bits(32);
  }

  // The state is spread from the two halves of `seed`.
  explicit Well(std::int64_t seed) {
    state_[0] = static_cast<std::uint32_t>(seed >> 32);
    state_[1] = static_cast<std::uint32_t>(seed);
    for (std::uint32_t j = 2; j < state_.size(); ++j) {
      const auto earlier = static_cast<std::int32_t>(state_[j - 2]);
      state_[j] = 1812433253U * static_cast<std::uint32_t>(earlier ^ (earlier >> 30)) + j;
    }
  }

  std::int64_t integer() {
    const std::uint64_t high = next();
    return static_cast<std::int64_t>(high << 32 | next());
  }

  // In [0, 1).
  double real() {
    const std::int64_t high = next() >> 6;
    return static_cast<double>(high << 26 | next() >> 6) * 0x1p-52;
  }

 private:
  static constexpr std::size_t size = 32;

  std::uint32_t next() {
    if (used_ == size) refill();
    return outputs_[used_++];
  }

  // A whole turn round the state at once, so that every subscript is a constant.
  [[gnu::noinline]] void refill() {
#pragma GCC unroll 32
    for (std::size_t step = 0; step < size; ++step) {
      const auto at = [&](std::size_t distance) -> std::uint32_t& { return state_[(size - step + distance) % size]; };
      const std::uint32_t a = at(3), b = at(24), c = at(10), z0 = at(31);
      const std::uint32_t z1 = at(0) ^ a ^ (a >> 8);
      const std::uint32_t z2 = b ^ (b << 19) ^ c ^ (c << 14);
      at(0) = z1 ^ z2;
      outputs_[step] = at(31) = z0 ^ (z0 << 11) ^ z1 ^ (z1 << 7) ^ z2 ^ (z2 << 13);
    }
    used_ = 0;
  }

  std::array<std::uint32_t, size> state_;
  std::array<std::uint32_t, size> outputs_{};
  std::size_t used_ = size;
};

}  // namespace hoplop
