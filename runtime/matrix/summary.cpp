#include "runtime/matrix/summary.hpp"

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
  const Range range{hn::GetLane(hn::MinOfLanes(tag, least)), hn::GetLane(hn::MaxOfLanes(tag, most)),
                    numbers<count, zeros> 0};
  return {range, count - zeros};
}

}  // namespace hoplop::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hoplop {

HWY_EXPORT(summarize_part);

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
