#include "runtime/matrix/summary.hpp"

#include <bit>

#include "runtime/base/parallel.hpp"
#include "runtime/simd/targets.hpp"

#define HWY_TARGET_INCLUDE "runtime/matrix/summary.cpp"
#include <hwy/foreach_target.h>

#include "runtime/simd/pack.hpp"

HWY_BEFORE_NAMESPACE();
namespace hoplop::HWY_NAMESPACE {

Summary summarize_part(const double* cells, Index count) {
  Pack least = splat(infinity), most = splat(-infinity);
  Index zeros = 0, numbers = 0;
  for (Index i = 0; i < count; i += lanes) {
    const Pack x = load_or(cells + i, count - i, not_a_number);
    least = hn::IfThenElse(x < least, x, least);
    most = hn::IfThenElse(x > most, x, most);
    zeros += count_true(x == splat(0));
    numbers += count_true(hn::Not(is_nan(x)));
  }
  const Range range{hn::GetLane(hn::MinOfLanes(tag, least)), hn::GetLane(hn::MaxOfLanes(tag, most)), (numbers < count),
                    zeros > 0};
  return {range, count - zeros};
}

Index count_nonzeros_in(const double* cells, Index count) {
  Index nonzeros = 0;
  for (Index i = 0; i < count; i += lanes) nonzeros += lanes - count_true(load_or(cells + i, count - i, 0) == splat(0));
  return nonzeros;
}

void list_nonzeros_in(const double* cells, Index count, std::int32_t* positions, double* values) {
  for (Index first = 0; first < count; first += lanes) {
    std::uint64_t found = 0;
    hn::StoreMaskBits(tag, hn::Not(load_or(cells + first, count - first, 0) == splat(0)),
                      reinterpret_cast<std::uint8_t*>(&found));
    for (; found != 0; found &= found - 1) {
      const Index i = first + std::countr_zero(found);
      *positions++ = static_cast<std::int32_t>(i);
      *values++ = cells[i];
    }
  }
}

}  // namespace hoplop::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hoplop {

HWY_EXPORT(summarize_part);
HWY_EXPORT(count_nonzeros_in);
HWY_EXPORT(list_nonzeros_in);

Index count_nonzeros(const double* cells, Index count) { return HWY_DYNAMIC_DISPATCH(count_nonzeros_in)(cells, count); }

void list_nonzeros(const double* cells, Index count, std::int32_t* positions, double* values) {
  HWY_DYNAMIC_DISPATCH(list_nonzeros_in)(cells, count, positions, values);
}

Summary summarize(const double* cells, Index count) {
  return parallel_reduce(
      {0, count}, 4 * cells_per_task,
      [&](Extent part) { return HWY_DYNAMIC_DISPATCH(summarize_part)(cells + part.begin, part.size()); },
      [](Summary& total, const Summary& more) {
        total.range.include(more.range);
        total.nonzeros += more.nonzeros;
      });
}

}  // namespace hoplop
#endif
