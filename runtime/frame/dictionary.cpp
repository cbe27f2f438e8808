#include "runtime/frame/dictionary.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "runtime/io/unicode.hpp"

namespace hoplop {

Index CellDictionary::insert(std::size_t slot, const FrameCell& cell, std::uint64_t key) {
  slots_[slot] = {key, size()};
  cells_.push_back(cell);
  // While the table fits in the cache, a sparse one spares mispredicted probes.
  constexpr std::size_t most_sparse_slots = 2048;
  if (cells_.size() * (slots_.size() < most_sparse_slots ? 8 : 2) > slots_.size()) {
    const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(2 * slots_.size()));
    --shift_;
    for (const Slot& entry : old) {
      if (entry.number == absent) continue;
      std::size_t at = home_of(entry.key);
      while (slots_[at].number != absent) at = (at + 1) & (slots_.size() - 1);
      slots_[at] = entry;
    }
  }
  return size() - 1;
}

std::int32_t java_hash(std::string_view text) {
  const auto hash_of = [](const auto& units) {
    return static_cast<std::int32_t>(std::accumulate(units.begin(), units.end(), 0U,
                                                     [](std::uint32_t hash, auto unit) { return 31 * hash + unit; }));
  };
  return is_ascii(text) ? hash_of(text) : hash_of(to_utf16(text));
}

std::vector<Index> java_map_order(std::span<const FrameCell> texts) {
  const std::size_t buckets = std::bit_ceil(std::max<std::size_t>(16, (4 * texts.size() + 2) / 3));
  std::vector<std::uint32_t> bucket_of;
  std::vector<Index> next(buckets);
  for (const FrameCell& cell : texts) {
    const auto hash = static_cast<std::uint32_t>(java_hash(cell.text()));
    ++next[bucket_of.emplace_back((hash ^ hash >> 16) & (buckets - 1))];
  }
  std::exclusive_scan(next.begin(), next.end(), next.begin(), Index{0});
  std::vector<Index> order(texts.size());
  for (Index i = 0; i < std::ssize(texts); ++i) order[next[bucket_of[i]]++] = i;
  return order;
}

}  // namespace hoplop
