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

bool is_worth_dealing(Index count) { return count >= 4 * cells_per_task && thread_count() > 1; }

// Writes each `item(i)` to `to`, grouped by the range that `keys[i]` is in.
template <class Item>
Partition deal(const SortKey* keys, Index count, const Item& item, SortKey* to) {
  const Ranges ranges(keys, count);
  Partition partition(count, Ranges::count, [=](Extent items, Index* counts) {
    const Ranges local = ranges;  // In registers, which the stores cannot change.
    for (Index i = items.begin; i < items.end; ++i) ++counts[local.part_of(keys[i])];
  });
  partition.scatter([=](Extent items, Index* places) {
    const Ranges local = ranges;
    const Item local_item = item;
    for (Index i = items.begin; i < items.end; ++i) to[places[local.part_of(keys[i])]++] = local_item(i);
  });
  return partition;
}

// A part that has too many of all the keys for one thread is dealt again.
void sort_part(SortKey* keys, Index count, Index all) {
  if (2 * count * thread_count() > all) return sort_keys(keys, count);
  if (!std::is_sorted(keys, keys + count)) sort_serially(keys, count);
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

Buffer<SortKey> keys_of(const double* cells, Index count) {
  Buffer<SortKey> keys(count);
  parallel_for(count, cells_per_task,
               [&](Extent part) { std::transform(cells + part.begin, cells + part.end, &keys[part.begin], key_of); });
  return keys;
}

void sort_keys(SortKey* keys, Index count) {
  if (std::is_sorted(keys, keys + count)) return;
  if (!is_worth_dealing(count)) return sort_serially(keys, count);
  Buffer<SortKey> dealt(count);
  deal(
      keys, count, [=](Index i) { return keys[i]; }, dealt.data())
      .for_each_bucket([&](Index /*unused*/, Extent part) {
        std::copy_n(dealt.data() + part.begin, part.size(), keys + part.begin);
        sort_part(keys + part.begin, part.size(), count);
      });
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
  const SortKey position_mask = (SortKey{1} << position_bits) - 1;
  const auto pack = [=, least = spread.least](Index i) {
    return (keys[i] - least) >> dropped << position_bits | static_cast<SortKey>(i);
  };
  auto* packed = reinterpret_cast<SortKey*>(order.data());
  const auto finish = [&](Index /*unused*/, Extent part) {
    SortKey* first = packed + part.begin;
    sort_part(first, part.size(), count);
    const auto break_tie = [&](Extent run) {
      sort_positions(&order[part.begin + run.begin], run.size(),
                     [&](Index item) { return keys[item & position_mask]; });
    };
    if (!exact)
      for_each_tie(
          part.size(), [=](Index i) { return first[i] >> position_bits; }, break_tie);
    std::transform(first, first + part.size(), first, [=](SortKey item) { return item & position_mask; });
  };
  if (is_worth_dealing(count)) {
    deal(keys, count, pack, packed).for_each_bucket(finish);
  } else {
    for (Index i = 0; i < count; ++i) packed[i] = pack(i);
    finish(0, {0, count});
  }
  return order;
}

}  // namespace hoplop::kernels
