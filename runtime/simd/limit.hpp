#pragma once

#include <cstdint>

namespace hoplop {

enum class SimdLevel : std::uint8_t { None, Avx2, Widest };

// Keeps the kernels from using wider instructions. Call it before any of them runs.
void limit_simd(SimdLevel level);

}  // namespace hoplop
