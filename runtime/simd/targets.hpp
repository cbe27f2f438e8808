#pragma once

// Include this before any Highway header. On x86 the binary holds AVX-512, AVX2 and scalar code; more targets
// would only slow the build.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_EMU128)
#define HWY_BROKEN_EMU128 1

#include <algorithm>
#include <cstring>

#include "runtime/base/index.hpp"
