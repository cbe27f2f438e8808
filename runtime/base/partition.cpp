#include "runtime/base/partition.hpp"

#include <algorithm>
#include <utility>

namespace hoplop {
namespace {

constexpr Index numbers_per_cache_line = 8;

Index chunks_for(Index items, Index buckets) {
  if (thread_count() == 1) return 1;
  return std::clamp<Index>(items / std::max(cells_per_task, 4 * buckets), 1, Index{4} * thread_count());
}

}  // namespace

Partition::Partition(Index items, Index buckets, Pass count)
    : items_(items),
      chunks_(chunks_for(items, buckets)),
      stride_(round_up(buckets, numbers_per_cache_line) + numbers_per_cache_line),
      numbers_(Buffer<Index>::zeros(chunks_ * stride_)),
      starts_(buckets + 1) {
  run(count);
  Index place = 0;
  for (Index b = 0; b < buckets; ++b) {
    starts_[b] = place;
    for (Index chunk = 0; chunk < chunks_; ++chunk) place += std::exchange(numbers_[chunk * stride_ + b], place);
  }
  starts_[buckets] = place;
}

void Partition::run(Pass pass) {
  const Index length = ceil_div(items_, chunks_);
  parallel_each(chunks_, [&](Index chunk) {
    pass({std::min(items_, chunk * length), std::min(items_, (chunk + 1) * length)}, &numbers_[chunk * stride_]);
  });
}

void Partition::for_each_bucket(FunctionRef<void(Index, Extent)> body) const {
  parallel_for(buckets(), size() < cells_per_task ? buckets() : 1, [&](Extent part) {
    for (Index b = part.begin; b < part.end; ++b) body(b, bucket(b));
  });
}

}  // namespace hoplop
