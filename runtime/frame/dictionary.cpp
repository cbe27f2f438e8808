#include "runtime/frame/dictionary.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "runtime/io/unicode.hpp"

namespace hoplop {

Index CellDictionary::insert(Index slot, const FrameCell& cell, std::uint64_t key) {
  slots_[slot] = {key, size()};
  cells_.push_back(cell);
  // While the table is small, a sparse one spares mispredicted probes.
  constexpr Index most_sparse_slots = 2048;
  if (size() * (slots_.size() < most_sparse_slots ? 8 : 2) > slots_.size()) resize_table(2 * slots_.size());
  return size() - 1;
}

void CellDictionary::reserve(Index count) {
  cells_.reserve(count);
  if (2 * count > slots_.size()) resize_table(static_cast<Index>(std::bit_ceil<std::uint64_t>(2 * count)));
}

void CellDictionary::resize_table(Index slots) {
  const Buffer<Slot> old = std::exchange(slots_, Buffer<Slot>(slots));
  std::ranges::fill(slots_, Slot());
  shift_ = 1 + std::countl_zero<std::uint64_t>(slots);
  for (const Slot& entry : old) {
    if (entry.number == absent) continue;
    Index at = home_of(entry.key);
    while (slots_[at].number != absent) at = (at + 1) & (slots - 1);
    slots_[at] = entry;
  }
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
