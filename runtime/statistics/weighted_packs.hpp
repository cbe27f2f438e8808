// Highway includes this once for each target, hence the toggling guard.
#if defined(HOPLOP_WEIGHTED_PACKS) == defined(HWY_TARGET_TOGGLE)
#ifdef HOPLOP_WEIGHTED_PACKS
#undef HOPLOP_WEIGHTED_PACKS
#else
#define HOPLOP_WEIGHTED_PACKS
#endif

#include "runtime/simd/pack.hpp"

HWY_BEFORE_NAMESPACE();
namespace hoplop::HWY_NAMESPACE {

// The weights from position i on: ones if there are none, and zeros from `count` on.
HWY_INLINE Pack load_weights(const double* weights, Index i, Index count) {
  const Pack all = weights ? load(weights + i) : splat(1);
  return count - i >= lanes ? all : hn::IfThenElseZero(first_lanes(count - i), all);
}

HWY_INLINE double sum_of_lanes(Pack x) { return hn::GetLane(hn::SumOfLanes(tag, x)); }

}  // namespace hoplop::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
