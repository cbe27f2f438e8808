// The SIMD vocabulary of the kernels. Highway includes this once for each target, hence the toggling guard.
// runtime/matrix/summary.cpp shows the layout of a file that uses it.
#if defined(HOPLOP_SIMD_PACK) == defined(HWY_TARGET_TOGGLE)
#ifdef HOPLOP_SIMD_PACK
#undef HOPLOP_SIMD_PACK
#else
#define HOPLOP_SIMD_PACK
#endif

#include "runtime/simd/targets.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hoplop::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::ScalableTag<double>;
using Pack = hn::Vec<Tag>;
using Mask = hn::Mask<Tag>;
constexpr Tag tag;
constexpr Index lanes = hn::MaxLanes(tag);

HWY_INLINE Pack splat(double x) { return hn::Set(tag, x); }
HWY_INLINE Mask is_nan(Pack x) { return hn::IsNaN(x); }
HWY_INLINE Index count_true(Mask mask) { return static_cast<Index>(hn::CountTrue(tag, mask)); }
HWY_INLINE Mask first_lanes(Index count) { return hn::FirstN(tag, static_cast<std::size_t>(std::min(count, lanes))); }

// A load may run past the last cell, so the cells must lie in a Buffer, which has slack for that.
HWY_INLINE Pack load(const double* from) { return hn::LoadU(tag, from); }

// Lanes from `count` on hold `filler`.
HWY_INLINE Pack load_or(const double* from, Index count, double filler) {
  return count >= lanes ? load(from) : hn::IfThenElse(first_lanes(count), load(from), splat(filler));
}

HWY_INLINE void store(Pack x, double* to) { hn::StoreU(x, tag, to); }

// Writes the first `count` lanes, and touches nothing after them.
HWY_INLINE void store_some(Pack x, double* to, Index count) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  hn::BlendedStore(x, first_lanes(count), tag, to);
#else
  HWY_ALIGN double cells[lanes];
  hn::Store(x, tag, cells);
  for (Index i = 0; i < lanes; ++i)
    if (i < count) to[i] = cells[i];
#endif
}

}  // namespace hoplop::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
