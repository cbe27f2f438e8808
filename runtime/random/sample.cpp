#include <algorithm>
#include <atomic>
#include <bit>
#include <numeric>
#include <utility>

#include "runtime/base/error.hpp"
#include "runtime/base/parallel.hpp"
#include "runtime/random/lcg.hpp"
#include "runtime/random/random.hpp"

namespace hoplop::kernels {
namespace {

constexpr Index steps_per_attempt = 2;

// Draws from 1..range, with a multiplication in place of the division.
class Die {
 public:
  explicit Die(Index range) : range_(static_cast<std::uint64_t>(range)), reciprocal_(UINT64_MAX / range_) {}

  // 0 for a draw that would bias the result.
  Index attempt(Lcg& source) const {
    const std::uint64_t draw = source.word() & INT64_MAX;
    std::uint64_t rest = draw - static_cast<std::uint64_t>(__uint128_t{draw} * reciprocal_ >> 64) * range_;
    rest = std::min(rest, rest - range_);  // The quotient may have been one too small.
    return draw - rest + (range_ - 1) > INT64_MAX ? 0 : static_cast<Index>(rest + 1);
  }

  Index draw(Lcg& source) const {
    for (;;)
      if (const Index number = attempt(source)) return number;
  }

 private:
  std::uint64_t range_;
  std::uint64_t reciprocal_;
};

// Failed attempts are so rare that threads can guess where their part of the stream begins.
void draw_with_replacement(Lcg source, Die die, Index size, double* out) {
  std::atomic<bool> guessed_wrong = false;
  parallel_for(size, grain_for(4), [&, die, out](Extent part) {
    Lcg ahead = source;
    ahead.skip(part.begin * steps_per_attempt);
    for (Index i = part.begin; i < part.end; ++i) {
      const Index number = die.attempt(ahead);
      if (number == 0) guessed_wrong = true;
      out[i] = static_cast<double>(number);
    }
  });
  if (guessed_wrong) std::generate_n(out, size, [&] { return static_cast<double>(die.draw(source)); });
}

// Reservoir sampling and a shuffle, as in SystemDS: the time grows with the range.
void draw_by_reservoir(Lcg source, std::uint32_t range, std::uint32_t size, double* out) {
  std::iota(out, out + size, 1.0);
  for (std::uint32_t number = size + 1; number <= range; ++number)
    if (source.below(number) < size) out[source.below(size)] = number;
  // Drawing the partners ahead lets their cache misses overlap.
  constexpr std::uint32_t lookahead = 64;
  std::uint32_t partners[lookahead];
  for (std::uint32_t first = 0; first + 1 < size; first += lookahead) {
    const std::uint32_t count = std::min(lookahead, size - 1 - first);
    for (std::uint32_t i = 0; i < count; ++i) {
      partners[i] = first + i + source.below(size - first - i);
      __builtin_prefetch(out + partners[i]);
    }
    for (std::uint32_t i = 0; i < count; ++i) std::swap(out[first + i], out[partners[i]]);
  }
}

// Draws again after a repeat: the time grows with the size, if that is a small part of the range.
void draw_by_rejection(Lcg source, Die die, Index size, double* out) {
  auto seen = Buffer<Index>::zeros(static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(2 * size))));
  const Index mask = seen.size() - 1;
  for (Index i = 0; i < size;) {
    const Index number = die.draw(source);
    Index slot = number & mask;
    while (seen[slot] != 0 && seen[slot] != number) slot = (slot + 1) & mask;
    if (std::exchange(seen[slot], number) == 0) out[i++] = static_cast<double>(number);
  }
}

}  // namespace

Matrix sample(Index range, Index size, bool replace, std::int64_t seed) {
  if (size < 0) throw Error("sample cannot draw {} numbers", size);
  if (size > 0 && range < 1) throw Error("sample needs a range of 1 or more, but it is {}", range);
  if (size > 0 && !replace && size > range)
    throw Error(
        "sample cannot draw {} different numbers from a range of {}: pass TRUE as the third argument to allow repeats",
        size, range);
  Matrix result = Matrix::uninitialized(size, 1);
  if (size == 0) return result;
  const Lcg source(seed == no_seed ? fresh_seed() : seed);
  if (replace)
    draw_with_replacement(source, Die(range), size, result.mutable_cells());
  else if (range > INT32_MAX || (seed == no_seed && size < range / 4))
    draw_by_rejection(source, Die(range), size, result.mutable_cells());
  else
    draw_by_reservoir(source, static_cast<std::uint32_t>(range), static_cast<std::uint32_t>(size),
                      result.mutable_cells());
  return result;
}

}  // namespace hoplop::kernels
