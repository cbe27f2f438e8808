#include "runtime/random/lcg.hpp"

#include <array>

#include "runtime/simd/targets.hpp"

#define HWY_TARGET_INCLUDE "runtime/random/lcg.cpp"
#include <hwy/foreach_target.h>

#include "runtime/simd/pack.hpp"

HWY_BEFORE_NAMESPACE();
namespace hoplop::HWY_NAMESPACE {

constexpr hn::RebindToUnsigned<Tag> word_tag;
using Words = hn::Vec<decltype(word_tag)>;

// Independent packs hide the latency of the multiplication.
constexpr Index packs = 4;
constexpr Index round_size = packs * lanes;

// What leads from the generator's state to the first step of each real of a round.
struct Offsets {
  std::array<std::uint64_t, round_size> factors, addends;
};
constexpr Offsets offsets = [] {
  Offsets all{};
  for (Index i = 0; i < round_size; ++i) {
    all.factors[i] = Lcg::jump_of(2 * i + 1).factor;
    all.addends[i] = Lcg::jump_of(2 * i + 1).addend;
  }
  return all;
}();

HWY_INLINE Words advance(Words states, LcgJump jump) {
  return states * hn::Set(word_tag, jump.factor) + hn::Set(word_tag, jump.addend);
}

HWY_INLINE Pack reals_from(Words first) {
  const Words second = advance(first, Lcg::one_step);
  const Words mantissa = hn::Or(hn::ShiftLeft<27>(hn::ShiftRight<38>(first)), hn::ShiftRight<37>(second));
  return hn::ConvertTo(tag, hn::BitCast(hn::RebindToSigned<Tag>(), mantissa)) * splat(0x1p-53);
}

void fill_reals(std::uint64_t state, double* out, Index count, double offset, double scale) {
  constexpr LcgJump one_round = Lcg::jump_of(2 * round_size);
  Words states[packs];
  for (Index p = 0; p < packs; ++p)
    states[p] = hn::Set(word_tag, state) * hn::LoadU(word_tag, &offsets.factors[p * lanes]) +
                hn::LoadU(word_tag, &offsets.addends[p * lanes]);
  Index i = 0;
  for (; i + round_size <= count; i += round_size) {
#pragma GCC unroll 4
    for (Index p = 0; p < packs; ++p) {
      store(splat(offset) + splat(scale) * reals_from(states[p]), out + i + p * lanes);
      states[p] = advance(states[p], one_round);
    }
  }
  for (Index p = 0; i < count; i += lanes, ++p)
    store_some(splat(offset) + splat(scale) * reals_from(states[p]), out + i, count - i);
}

}  // namespace hoplop::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hoplop {

HWY_EXPORT(fill_reals);

void Lcg::fill(double* out, Index count, double offset, double scale) {
  HWY_DYNAMIC_DISPATCH(fill_reals)(state_, out, count, offset, scale);
  skip(2 * count);
}

}  // namespace hoplop
#endif
