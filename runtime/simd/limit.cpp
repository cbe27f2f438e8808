#include "runtime/simd/limit.hpp"

#include "runtime/simd/targets.hpp"

#include <hwy/targets.h>

namespace hoplop {

void limit_simd(SimdLevel level) {
  if (level != SimdLevel::Widest)
    hwy::DisableTargets(HWY_AVX3 | HWY_AVX3_DL | (level == SimdLevel::None ? HWY_AVX2 : 0));
}

}  // namespace hoplop
