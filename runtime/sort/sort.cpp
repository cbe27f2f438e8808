#include "runtime/sort/sort.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <numeric>

#include "runtime/base/partition.hpp"

namespace hoplop::kernels {
namespace {

void sort_serially(SortKey* keys, Index count) {
  if (count <= 4) return std::sort(keys, keys + count);
  thread_local const hwy::Sorter sorter;
  sorter(keys, static_cast<std::size_t>(count), hwy::SortAscending());
}

// Cuts the range that a sample of the keys covers into equal parts, with one more part at each end for the rest.
class Ranges {
 public:
  static constexpr Index count = 514;

  Ranges(const SortKey* keys, Index key_count) : least_(keys[0]) {
    SortKey most = least_;
    for (int i = 1; i < 256; ++i) {
      least_ = std::min(least_, keys[scattered_position(i, key_count)]);
      most = std::max(most, keys[scattered_position(i, key_count)]);
    }
    shift_ = std::max(0, static_cast<int>(std::bit_width(most - least_)) - 9);
  }

  SortKey part_of(SortKey key) const {
    return key < least_ ? 0 : 1 + std::min<SortKey>((key - least_) >> shift_, count - 2);
  }

 private:
  SortKey least_;
  int shift_;
};

// A part that gets too many keys for one thread is cut up again.
void sort_in_parts(SortKey* keys, Index count) {
  const Ranges ranges(keys, count);
  Partition partition(count, Ranges::count, [=](Extent items, Index* counts) {
    for (Index i = items.begin; i < items.end; ++i) ++counts[ranges.part_of(keys[i])];
  });
  Buffer<SortKey> moved(count);
  partition.scatter([=, to = moved.data()](Extent items, Index* places) {
    const Ranges local = ranges;  // In registers, which the stores cannot change.
    for (Index i = items.begin; i < items.end; ++i) to[places[local.part_of(keys[i])]++] = keys[i];
  });
  partition.for_each_bucket([&](Index /*unused*/, Extent part) {
    std::copy_n(moved.data() + part.begin, part.size(), keys + part.begin);
    (2 * part.size() * thread_count() > count ? sort_keys : sort_serially)(keys + part.begin, part.size());
  });
}

struct KeySpread {
  SortKey least = ~SortKey{0};
  SortKey most = 0;
  SortKey any_bits = 0;
};

KeySpread spread_of(const SortKey* keys, Index count) {
  const auto scan = [&](Extent part) {
    KeySpread spread;
    for (Index i = part.begin; i < part.end; ++i)
      spread = {std::min(spread.least, keys[i]), std::max(spread.most, keys[i]), spread.any_bits | keys[i]};
    return spread;
  };
  return parallel_reduce({0, count}, 2 * cells_per_task, scan, [](KeySpread& all, const KeySpread& more) {
    all = {std::min(all.least, more.least), std::max(all.most, more.most), all.any_bits | more.any_bits};
  });
}

}  // namespace

Buffer<SortKey> keys_of(const double* cells, Index count, Index step) {
  Buffer<SortKey> keys(count);
  parallel_for(count, cells_per_task, [&](Extent part) {
    for (Index i = part.begin; i < part.end; ++i) keys[i] = key_of(cells[i * step]);
  });
  return keys;
}

void sort_keys(SortKey* keys, Index count) {
  if (std::is_sorted(keys, keys + count)) return;
  if (count < 4 * cells_per_task || thread_count() == 1) return sort_serially(keys, count);
  sort_in_parts(keys, count);
}

// Each position rides in the low bits of its key, which sorts twice as fast as pairs do. Where that pushes out bits
// that matter, the few keys that seem tied are sorted again among themselves.
Buffer<Index> stable_order(const SortKey* keys, Index count) {
  Buffer<Index> order(count);
  if (std::is_sorted(keys, keys + count)) {
    std::iota(order.begin(), order.end(), 0);
    return order;
  }
  const KeySpread spread = spread_of(keys, count);
  const int position_bits = static_cast<int>(std::bit_width(static_cast<SortKey>(count - 1)));
  const int dropped = std::max(0, static_cast<int>(std::bit_width(spread.most - spread.least)) + position_bits - 64);
  const bool exact = dropped <= std::countr_zero(spread.any_bits);
  Buffer<SortKey> spare(exact ? 0 : count);
  SortKey* packed = exact ? reinterpret_cast<SortKey*>(order.data()) : spare.data();
  parallel_for(count, cells_per_task, [=](Extent part) {
    for (Index i = part.begin; i < part.end; ++i)
      packed[i] = (keys[i] - spread.least) >> dropped << position_bits | static_cast<SortKey>(i);
  });
  sort_keys(packed, count);
  const SortKey position_mask = (SortKey{1} << position_bits) - 1;
  parallel_for(count, cells_per_task, [=, to = order.data()](Extent part) {
    for (Index i = part.begin; i < part.end; ++i) to[i] = static_cast<Index>(packed[i] & position_mask);
  });
  if (exact) return order;
  for_each_tie(
      count, [&](Index i) { return packed[i] >> position_bits; },
      [&](Extent run) { sort_positions(&order[run.begin], run.size(), [&](Index i) { return keys[i]; }); });
  return order;
}

}  // namespace hoplop::kernels
