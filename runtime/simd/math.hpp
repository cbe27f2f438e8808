// Elementary functions on packs. Included once for each SIMD target, like pack.hpp.
#if defined(HOPLOP_SIMD_MATH) == defined(HWY_TARGET_TOGGLE)
#ifdef HOPLOP_SIMD_MATH
#undef HOPLOP_SIMD_MATH
#else
#define HOPLOP_SIMD_MATH
#endif

#include <cmath>

#include "runtime/simd/pack.hpp"

HWY_BEFORE_NAMESPACE();
namespace hoplop::HWY_NAMESPACE {

HWY_INLINE Pack choose(Mask condition, Pack yes, Pack no) { return hn::IfThenElse(condition, yes, no); }
HWY_INLINE bool any(Mask mask) { return !hn::AllFalse(tag, mask); }
HWY_INLINE bool all(Mask mask) { return hn::AllTrue(tag, mask); }

// NaN wins, which Highway's Min and Max do not promise.
HWY_INLINE Pack least(Pack x, Pack y) { return choose(hn::Or(x < y, is_nan(x)), x, y); }
HWY_INLINE Pack greatest(Pack x, Pack y) { return choose(hn::Or(x > y, is_nan(x)), x, y); }

// For rare cases and rare operators.
template <class Function>
Pack lane_by_lane(Pack x, Pack y, const Function& function) {
  HWY_ALIGN double xs[lanes], ys[lanes];
  store(x, xs);
  store(y, ys);
  for (Index i = 0; i < lanes; ++i) xs[i] = function(xs[i], ys[i]);
  return load(xs);
}

// sleef.h hides the wide functions from code that is not compiled for their target as a whole, so they are declared
// here. Other targets use the C library.
// The power comes from the C library's own vector functions, which are also within one ulp, and faster.
#undef HOPLOP_SLEEF
#undef HOPLOP_POW
#if HWY_TARGET == HWY_AVX3
#define HOPLOP_SLEEF(name) Sleef_##name##d8_u10avx512f
#define HOPLOP_POW _ZGVeN8vv_pow
#elif HWY_TARGET == HWY_AVX2
#define HOPLOP_SLEEF(name) Sleef_##name##d4_u10avx2
#define HOPLOP_POW _ZGVdN4vv_pow
#endif

#undef HOPLOP_ELEMENTARY
#ifdef HOPLOP_SLEEF
using RawPack = decltype(Pack::raw);
#define HOPLOP_ELEMENTARY(name)                   \
  extern "C" RawPack HOPLOP_SLEEF(name)(RawPack); \
  HWY_INLINE Pack name(Pack x) { return Pack{HOPLOP_SLEEF(name)(x.raw)}; }
extern "C" RawPack HOPLOP_POW(RawPack, RawPack);
HWY_INLINE Pack pow(Pack x, Pack y) { return Pack{HOPLOP_POW(x.raw, y.raw)}; }
HWY_INLINE Pack floor(Pack x) { return hn::Floor(x); }
#else
#define HOPLOP_ELEMENTARY(name)                                               \
  HWY_INLINE Pack name(Pack x) {                                              \
    return lane_by_lane(x, x, [](double a, double) { return std::name(a); }); \
  }
HWY_INLINE Pack pow(Pack x, Pack y) {
  return lane_by_lane(x, y, [](double a, double b) { return std::pow(a, b); });
}
HOPLOP_ELEMENTARY(floor)
#endif

HOPLOP_ELEMENTARY(exp)
HOPLOP_ELEMENTARY(log)
HOPLOP_ELEMENTARY(sin)
HOPLOP_ELEMENTARY(cos)
HOPLOP_ELEMENTARY(tan)
HOPLOP_ELEMENTARY(asin)
HOPLOP_ELEMENTARY(acos)
HOPLOP_ELEMENTARY(atan)
HOPLOP_ELEMENTARY(sinh)
HOPLOP_ELEMENTARY(cosh)
HOPLOP_ELEMENTARY(tanh)

}  // namespace hoplop::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
