#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "runtime/base/buffer.hpp"
#include "runtime/base/parallel.hpp"

namespace hoplop::kernels {

// Everything is sorted as unsigned integers, because VQSort mishandles infinities and NaN.
using SortKey = std::uint64_t;

// Keys ascend with their cells. The two zeros share a key, and so do all NaN, whose key is above that of Infinity.
inline SortKey key_of(double cell) {
  constexpr SortKey sign = SortKey{1} << 63, infinity_bits = 0x7ff0'0000'0000'0000, nan_bits = 0x7ff8'0000'0000'0000;
  const auto bits = std::bit_cast<SortKey>(cell);
  const SortKey magnitude = bits & ~sign, negative = 0 - (bits >> 63);
  if (magnitude > infinity_bits) [[unlikely]]
    return sign + nan_bits;
  return sign + ((magnitude ^ negative) - negative);
}

inline double cell_of(SortKey key) {
  constexpr SortKey sign = SortKey{1} << 63;
  const SortKey offset = key - sign, negative = 0 - (offset >> 63);  // No branch: signs are often random.
  return std::bit_cast<double>(((offset ^ negative) - negative) | (offset & sign));
}

// Negating reverses the order and, unlike inverting, keeps the low bits of round numbers zero.
inline SortKey directed(SortKey key, bool decreasing) { return decreasing ? 0 - key : key; }

Buffer<SortKey> keys_of(const double* cells, Index count);

// The place of sample number `i` among `count` items: evenly spread, and in step with no pattern in the data.
inline Index scattered_position(std::uint64_t i, Index count) {
  constexpr std::uint64_t golden_ratio = 0x9e37'79b9'7f4a'7c15;
  return static_cast<Index>(static_cast<__uint128_t>(i * golden_ratio) * static_cast<std::uint64_t>(count) >> 64);
}

// Sorts in place, with all threads if there are many keys.
void sort_keys(SortKey* keys, Index count);

// On the calling thread.
void sort_columns(std::int32_t* columns, Index count);

Buffer<double> sorted_cells(const double* cells, Index count, bool decreasing = false);

// The positions of the keys in ascending order of key; equal keys keep their order.
Buffer<Index> stable_order(const SortKey* keys, Index count);

// Calls `body(run)`, in parallel, for each run of two or more positions in 0..count that have the same `key(i)`.
// The keys must ascend. `body` may reorder its run.
template <class Key, class Body>
void for_each_tie(Index count, const Key& key, const Body& body) {
  const auto scan = [&](Extent part) {
    for (Index begin = part.begin, end = begin; begin < part.end; begin = end) {
      const auto first = key(begin);
      for (++end; end < part.end && key(end) == first;) ++end;
      if (end - begin > 1) body(Extent{begin, end});
    }
  };
  constexpr Index grain = cells_per_task / 2;
  if (count <= 2 * grain) return scan({0, count});
  std::vector<Index> cuts = {0};
  while (cuts.back() < count) {
    Index cut = std::min(count, cuts.back() + grain);
    while (cut < count && key(cut) == key(cut - 1)) ++cut;
    cuts.push_back(cut);
  }
  parallel_each(std::ssize(cuts) - 1, [&](Index i) { scan({cuts[i], cuts[i + 1]}); });
}

// Puts `positions` in the stable order of their `key(position)`.
template <class Key>
void sort_positions(Index* positions, Index count, const Key& key) {
  if (count <= 12) {
    for (Index i = 1; i < count; ++i)
      for (Index j = i; j > 0 && key(positions[j]) < key(positions[j - 1]); --j)
        std::swap(positions[j], positions[j - 1]);
    return;
  }
  Buffer<SortKey> keys(count);
  const auto each = [&](const auto& step) {
    parallel_for(count, cells_per_task, [&](Extent part) {
      for (Index i = part.begin; i < part.end; ++i) step(i);
    });
  };
  each([&](Index i) { keys[i] = key(positions[i]); });
  Buffer<Index> order = stable_order(keys.data(), count);
  each([&](Index i) { order[i] = positions[order[i]]; });
  each([&](Index i) { positions[i] = order[i]; });
}

}  // namespace hoplop::kernels
