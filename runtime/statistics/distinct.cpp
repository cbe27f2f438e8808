#include "runtime/statistics/distinct.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include "runtime/base/partition.hpp"
#include "runtime/sort/sort.hpp"

namespace hoplop::kernels {
namespace {

using Cells = std::span<const double>;

// A hash set, for as many keys as fit in the cache. It is kept mostly empty, since collisions defeat prediction.
class KeySet {
 public:
  void clear(Index expected) {
    const auto slots = std::bit_ceil(static_cast<std::size_t>(8 * expected + 8));
    slots_.assign(slots, vacant);
    shift_ = 64 - std::countr_zero(slots);
    room_ = static_cast<int>(slots / 4);
  }

  // Whether the key is new.
  bool insert(SortKey key) {
    std::size_t i = hash(key) >> shift_;
    for (; slots_[i] != vacant; i = (i + 1) & (slots_.size() - 1))
      if (slots_[i] == key) return false;
    slots_[i] = key;
    if (--room_ == 0) grow();
    return true;
  }

 private:
  static constexpr SortKey vacant = 0;  // The key of no cell.

  static SortKey hash(SortKey key) { return (key ^ key >> 32) * 0xd6e8'feb8'6659'fd93; }

  [[gnu::noinline]] void grow() {
    const std::vector<SortKey> old = std::move(slots_);
    clear(std::ssize(old) / 2);
    for (const SortKey key : old)
      if (key != vacant) insert(key);
  }

  std::vector<SortKey> slots_;
  int shift_ = 0;
  int room_ = 0;
};

constexpr Index most_keys_in_cache = Index{1} << 14;

// The positions at which values first appear, unless there are too many for the cache.
std::optional<std::vector<Index>> few_first_positions(Cells cells) {
  std::atomic<bool> too_many = false;
  const auto keep_new = [&](Index count, const auto& position) {
    std::vector<Index> firsts;
    KeySet set;
    if (too_many) return firsts;
    set.clear(most_keys_in_cache / 4);
    for (Index i = 0; i < count; ++i) {
      if (!set.insert(key_of(cells[position(i)]))) continue;
      firsts.push_back(position(i));
      if (std::ssize(firsts) <= most_keys_in_cache) continue;
      too_many = true;
      break;
    }
    return firsts;
  };
  std::vector<Index> firsts = parallel_reduce(
      {0, std::ssize(cells)}, 16 * most_keys_in_cache,
      [&](Extent part) { return keep_new(part.size(), [=](Index i) { return part.begin + i; }); },
      [&](std::vector<Index>& all, const std::vector<Index>& more) {
        all.insert(all.end(), more.begin(), more.end());
        all = keep_new(std::ssize(all), [&](Index i) { return all[i]; });
      });
  if (too_many) return std::nullopt;
  return firsts;
}

// A value's first position, and above it the hash that Java gives the value. The hash may lose high bits.
using Appearance = SortKey;

int position_bits(Cells cells) { return static_cast<int>(std::bit_width(cells.size())); }

Appearance appearance(Cells cells, Index position, SortKey key) {
  const auto bits = std::bit_cast<SortKey>(cell_of(key));
  const auto hash = static_cast<std::uint32_t>(bits ^ bits >> 32);
  return SortKey{hash ^ hash >> 16} << position_bits(cells) | static_cast<SortKey>(position);
}

// Deals the cells into buckets by a hash, so that each bucket's set fits the cache. Returns how many differ, and
// gives `firsts`, unless it is null, their first appearances, in no particular order.
Index count_many(Cells cells, Buffer<Appearance>* firsts) {
  const Index count = std::ssize(cells), buckets = std::min<Index>(count / 4096 + 1, 512);
  const auto bucket_of = [=](SortKey key) { return scattered_position(key ^ key >> 29, buckets); };
  Partition partition(count, buckets, [=](Extent items, Index* counts) {
    for (Index i = items.begin; i < items.end; ++i) ++counts[bucket_of(key_of(cells[i]))];
  });
  Buffer<SortKey> keys(count);
  Buffer<Appearance> appearances(firsts ? count : 0);
  partition.scatter([=, to_keys = keys.data(), to_appearances = appearances.data()](Extent items, Index* places) {
    for (Index i = items.begin; i < items.end; ++i) {
      const SortKey key = key_of(cells[i]);
      const Index place = places[bucket_of(key)]++;
      to_keys[place] = key;
      if (firsts) to_appearances[place] = appearance(cells, i, key);
    }
  });
  std::vector<Index> found(buckets + 1);
  partition.for_each_bucket([&](Index b, Extent items) {
    KeySet set;
    set.clear(std::min(items.size(), most_keys_in_cache));
    Index kept = items.begin;
    for (Index i = items.begin; i < items.end; ++i) {
      if (firsts) appearances[kept] = appearances[i];
      kept += set.insert(keys[i]);
    }
    found[b + 1] = kept - items.begin;
  });
  std::partial_sum(found.begin(), found.end(), found.begin());
  if (!firsts) return found.back();
  *firsts = Buffer<Appearance>(found.back());
  partition.for_each_bucket([&](Index b, Extent items) {
    std::copy_n(appearances.data() + items.begin, found[b + 1] - found[b], firsts->data() + found[b]);
  });
  return found.back();
}

// Writes the values as a Java HashMap orders them: by bucket, and within one by first appearance.
void write_in_hash_order(Cells cells, std::span<Appearance> firsts, double* to) {
  const Index count = std::ssize(firsts);
  const SortKey buckets = std::max<SortKey>(16, std::bit_ceil(static_cast<SortKey>(ceil_div(4 * count, 3))));
  const SortKey position_mask = (SortKey{1} << position_bits(cells)) - 1;
  parallel_for(count, cells_per_task, [=, kept = (buckets << position_bits(cells)) - 1](Extent part) {
    for (Index i = part.begin; i < part.end; ++i) firsts[i] &= kept;
  });
  sort_keys(firsts.data(), count);
  parallel_for(count, cells_per_task / 4, [=](Extent part) {
    constexpr Index ahead = 64;
    for (Index i = part.begin; i < part.end; ++i) {
      __builtin_prefetch(&cells[firsts[std::min(i + ahead, count - 1)] & position_mask]);
      to[i] = cells[firsts[i] & position_mask];
    }
  });
}

// Finds the different values in runs of rows, and keeps its memory from one run to the next.
class Finder {
 public:
  explicit Finder(const Matrix& x) : x_(x) {}

  Index count(Extent rows) {
    const Cells cells = cells_of(rows);
    if (cells.size() > most_to_compare) return try_few(cells) ? std::ssize(firsts_) : count_many(cells, nullptr);
    Index count = 0;
    SortKey keys[most_to_compare];
    for (std::size_t i = 0; i < cells.size(); ++i) {
      keys[i] = key_of(cells[i]);
      bool is_new = true;
      for (std::size_t j = 0; j < i; ++j) is_new &= keys[j] != keys[i];
      count += is_new;
    }
    return count;
  }

  // Writes the different values to `room_for(count)`.
  void write(Extent rows, FunctionRef<double*(Index)> room_for) {
    const Cells cells = cells_of(rows);
    if (try_few(cells)) {
      few_.clear();
      for (const Index first : firsts_) few_.push_back(appearance(cells, first, key_of(cells[first])));
      return write_in_hash_order(cells, few_, room_for(std::ssize(few_)));
    }
    Buffer<Appearance> many;
    count_many(cells, &many);
    write_in_hash_order(cells, {many.begin(), many.end()}, room_for(many.size()));
  }

 private:
  static constexpr std::size_t most_to_compare = 12;

  // Of a sparse matrix: the non-zeros, and among them the first zero.
  Cells cells_of(Extent rows) {
    if (x_.is_dense()) return {x_.row(rows.begin), x_.row(rows.end)};
    const Csr& csr = x_.csr();
    const Index first = csr.starts[rows.begin], count = csr.starts[rows.end] - first;
    stored_.assign(csr.values.data() + first, csr.values.data() + first + count);
    Index r = rows.begin;
    while (r < rows.end && csr.row(r).size == x_.cols()) ++r;
    if (r == rows.end) return stored_;
    Index c = 0;
    while (c < csr.row(r).size && csr.row(r).columns[c] == c) ++c;
    stored_.insert(stored_.begin() + (csr.starts[r] - first + c), 0.0);
    return stored_;
  }

  // Sets `firsts_`, unless there are too many.
  bool try_few(Cells cells) {
    if (std::ssize(cells) > most_keys_in_cache) {
      std::optional<std::vector<Index>> firsts = few_first_positions(cells);
      if (firsts) firsts_ = std::move(*firsts);
      return firsts.has_value();
    }
    set_.clear(std::ssize(cells));
    firsts_.clear();
    for (Index i = 0; i < std::ssize(cells); ++i)
      if (set_.insert(key_of(cells[i]))) firsts_.push_back(i);
    return true;
  }

  const Matrix& x_;
  KeySet set_;
  std::vector<Index> firsts_;
  std::vector<Appearance> few_;
  std::vector<double> stored_;
};

Index row_grain(const Matrix& x) { return grain_for(8 + 8 * x.stored_cells() / (x.rows() + 1)); }

}  // namespace

Index count_distinct(const Matrix& x) { return Finder(x).count({0, x.rows()}); }

Matrix count_distinct_in_rows(const Matrix& x) {
  Buffer<double> counts(x.rows());
  parallel_for(x.rows(), row_grain(x), [&](Extent part) {
    Finder finder(x);
    for (Index r = part.begin; r < part.end; ++r) counts[r] = static_cast<double>(finder.count({r, r + 1}));
  });
  return {x.rows(), 1, std::move(counts)};
}

Matrix unique(const Matrix& x) {
  Matrix result;
  Finder(x).write({0, x.rows()},
                  [&](Index count) { return (result = Matrix::uninitialized(count, 1)).mutable_cells(); });
  return result;
}

Matrix unique_in_rows(const Matrix& x) {
  const Matrix counts = count_distinct_in_rows(x);
  const auto count = [&](Index r) { return static_cast<Index>(counts.cells()[r]); };
  Csr csr{Buffer<Index>(x.rows() + 1), {}, {}};
  csr.starts[0] = 0;
  Index longest = 0;
  for (Index r = 0; r < x.rows(); ++r) {
    csr.starts[r + 1] = csr.starts[r] + count(r);
    longest = std::max(longest, count(r));
  }
  csr.columns = Buffer<Column>(csr.nonzeros());
  csr.values = Buffer<double>(csr.nonzeros());
  parallel_for(x.rows(), row_grain(x), [&](Extent part) {
    Finder finder(x);
    for (Index r = part.begin; r < part.end; ++r) {
      std::iota(&csr.columns[csr.starts[r]], &csr.columns[csr.starts[r + 1]], 0);
      finder.write({r, r + 1}, [&](Index /*unused*/) { return &csr.values[csr.starts[r]]; });
    }
  });
  csr.drop_zeros();
  return Matrix(x.rows(), longest, std::move(csr)).in_best_format();
}

}  // namespace hoplop::kernels
