#include "runtime/sort/sort.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <tuple>

#include "runtime/base/partition.hpp"

namespace hoplop::kernels {
namespace {

template <class Key>
void sort_serially(Key* keys, Index count) {
  if (count <= 24) return std::sort(keys, keys + count);  // Each call of VQSort asks the system for a random seed.
  thread_local const hwy::Sorter sorter;
  sorter(keys, static_cast<std::size_t>(count), hwy::SortAscending());
}

// Cuts the range that a sample of the keys covers into equal parts, with one more part at each end for the rest.
class Ranges {
 public:
  static constexpr Index count = 514;

  template <class Key>
  Ranges(const Key& key, Index key_count) : least_(key(0)) {
    SortKey most = least_;
    for (int i = 1; i < 256; ++i) {
      least_ = std::min(least_, key(scattered_position(i, key_count)));
      most = std::max(most, key(scattered_position(i, key_count)));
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

// Writes each `item(i)` to `to`, grouped by the range that `key(i)` is in.
template <class Key, class Item>
Partition deal(Index count, const Key& key, const Item& item, SortKey* to) {
  // The loops work on copies, which stay in registers because the stores cannot change them.
  const std::tuple shared(Ranges(key, count), key, item);
  Partition partition(count, Ranges::count, [&](Extent items, Index* counts) {
    const auto [ranges, key_at, item_at] = shared;
    for (Index i = items.begin; i < items.end; ++i) ++counts[ranges.part_of(key_at(i))];
  });
  partition.scatter([&shared, to](Extent items, Index* places) {
    const auto [ranges, key_at, item_at] = shared;
    for (Index i = items.begin; i < items.end; ++i) {
      const SortKey part = ranges.part_of(key_at(i)), moved = item_at(i);
      to[places[part]++] = moved;
    }
  });
  return partition;
}

// Puts the items into `to`, and has `finish` sort each part of them, which for a few items is all.
template <class Key, class Item>
void sort_into(Index count, const Key& key, const Item& item, SortKey* to, FunctionRef<void(Extent)> finish) {
  if (is_worth_dealing(count))
    return deal(count, key, item, to).for_each_bucket([&](Index /*unused*/, Extent part) { finish(part); });
  for (Index i = 0; i < count; ++i) to[i] = item(i);
  finish({0, count});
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
  const auto key = [=](Index i) { return keys[i]; };
  sort_into(count, key, key, dealt.data(), [&](Extent part) {
    std::copy_n(dealt.data() + part.begin, part.size(), keys + part.begin);
    sort_part(keys + part.begin, part.size(), count);
  });
}

void sort_columns(std::int32_t* columns, Index count) { sort_serially(columns, count); }

Buffer<double> sorted_cells(const double* cells, Index count, bool decreasing) {
  Buffer<double> sorted(count);
  auto* keys = reinterpret_cast<SortKey*>(sorted.data());
  const auto key = [=](Index i) { return directed(key_of(cells[i]), decreasing); };
  sort_into(count, key, key, keys, [=](Extent part) {
    sort_part(keys + part.begin, part.size(), count);
    for (Index i = part.begin; i < part.end; ++i) {
      const double cell = cell_of(directed(keys[i], decreasing));
      std::memcpy(keys + i, &cell, sizeof cell);
    }
  });
  return sorted;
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
  const auto finish = [&](Extent part) {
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
  sort_into(
      count, [=](Index i) { return keys[i]; }, pack, packed, finish);
  return order;
}

}  // namespace hoplop::kernels
