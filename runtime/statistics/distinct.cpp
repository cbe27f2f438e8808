#include "runtime/statistics/distinct.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <span>
#include <tuple>
#include <vector>

#include "runtime/sort/sort.hpp"
#include "runtime/value/value.hpp"

namespace hoplop::kernels {
namespace {

using Cells = std::span<const double>;

// A hash set that remembers the order of insertion. It is for sets that fit in the cache; sorting does the rest.
class KeySet {
 public:
  static constexpr Index most_keys = Index{1} << 16;

  explicit KeySet(Index expected = 0) { clear(expected); }

  void clear(Index expected) {
    keys_.clear();
    make_slots(expected);
  }

  void insert(SortKey key) {
    SortKey& slot = slot_of(key);
    if (slot == key) return;
    slot = key;
    keys_.push_back(key);
    if (4 * keys_.size() > slots_.size()) make_slots(2 * size());
  }

  Index size() const { return std::ssize(keys_); }
  bool is_full() const { return size() > most_keys; }
  const std::vector<SortKey>& keys() const { return keys_; }

 private:
  static constexpr SortKey vacant = 0;  // The key of no cell.

  SortKey& slot_of(SortKey key) {
    auto i = static_cast<std::size_t>(scattered_position(key ^ key >> 32, std::ssize(slots_)));
    while (slots_[i] != key && slots_[i] != vacant) i = i + 1 < slots_.size() ? i + 1 : 0;
    return slots_[i];
  }

  void make_slots(Index keys) {
    slots_.assign(8 * keys + 8, vacant);
    for (const SortKey key : keys_) slot_of(key) = key;
  }

  std::vector<SortKey> slots_;
  std::vector<SortKey> keys_;
};

// Gives up, and returns a full set, once there are too many.
KeySet hash_cells(Cells cells) {
  std::atomic<bool> too_many = false;
  const auto hash = [&](Extent part) {
    KeySet set(256);
    for (Index i = part.begin; i < part.end && !too_many.load(std::memory_order_relaxed); ++i) {
      set.insert(key_of(cells[i]));
      if (set.is_full()) too_many = true;
    }
    return set;
  };
  return parallel_reduce({0, std::ssize(cells)}, 16 * cells_per_task, hash, [](KeySet& all, const KeySet& more) {
    for (const SortKey key : more.keys())
      if (!all.is_full()) all.insert(key);
  });
}

Index count_by_sorting(Cells cells) {
  Buffer<SortKey> keys = keys_of(cells.data(), std::ssize(cells));
  sort_keys(keys.data(), keys.size());
  const auto count = [&](Extent part) {
    Index steps = 0;
    for (Index i = part.begin; i < part.end; ++i) steps += keys[i] != keys[i - 1];
    return steps;
  };
  return 1 + parallel_reduce({1, keys.size()}, 4 * cells_per_task, count, [](Index& all, Index more) { all += more; });
}

// The keys of the different cells, in the order in which they first appear.
Buffer<SortKey> first_appearances_by_sorting(Cells cells) {
  Buffer<SortKey> keys = keys_of(cells.data(), std::ssize(cells));
  const Buffer<Index> order = stable_order(keys.data(), keys.size());
  auto is_repeat = Buffer<bool>::zeros(keys.size());
  parallel_for(keys.size() - 1, cells_per_task, [&](Extent part) {
    for (Index i = part.begin; i < part.end; ++i)
      if (keys[order[i]] == keys[order[i + 1]]) is_repeat[order[i + 1]] = true;
  });
  Index kept = 0;
  for (Index i = 0; i < keys.size(); ++i) {
    keys[kept] = keys[i];
    kept += !is_repeat[i];
  }
  return keys.slice({0, kept});
}

// Orders values as a Java HashMap does: by bucket, and within one by first appearance.
void write_in_hash_order(std::span<const SortKey> keys, double* to) {
  const Index count = std::ssize(keys);
  const SortKey buckets = std::max<SortKey>(16, std::bit_ceil(static_cast<SortKey>(ceil_div(4 * count, 3))));
  const auto bucket_of = [&](Index i) {
    const auto bits = std::bit_cast<SortKey>(cell_of(keys[i]));
    const auto hash = static_cast<std::uint32_t>(bits ^ bits >> 32);
    return (hash ^ hash >> 16) & (buckets - 1);
  };
  Buffer<Index> order(count);
  std::iota(order.begin(), order.end(), 0);
  sort_positions(order.data(), count, bucket_of);
  parallel_for(count, cells_per_task, [&](Extent part) {
    for (Index i = part.begin; i < part.end; ++i) to[i] = cell_of(keys[order[i]]);
  });
}

// Finds the different values in runs of rows, and keeps its memory from one run to the next.
class Finder {
 public:
  explicit Finder(const Matrix& x) : x_(x) {}

  Index count(Extent rows) {
    const Cells cells = cells_of(rows);
    if (cells.size() > most_to_compare) return try_hashing(cells) ? set_.size() : count_by_sorting(cells);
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

  // In order of first appearance, and valid until the next call.
  std::span<const SortKey> keys(Extent rows) {
    const Cells cells = cells_of(rows);
    if (try_hashing(cells)) return set_.keys();
    many_ = first_appearances_by_sorting(cells);
    return {many_.begin(), many_.end()};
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

  bool try_hashing(Cells cells) {
    if (std::ssize(cells) > KeySet::most_keys / 8) {
      set_ = hash_cells(cells);
      return !set_.is_full();
    }
    set_.clear(std::ssize(cells) / 2);
    for (const double cell : cells) set_.insert(key_of(cell));
    return true;
  }

  const Matrix& x_;
  KeySet set_;
  std::vector<double> stored_;
  Buffer<SortKey> many_;
};

Index row_grain(const Matrix& x) { return grain_for(8 + 8 * x.stored_cells() / (x.rows() + 1)); }

bool is_same(double a, double b) { return a == b || (a != a && b != b); }

// Whether `test(part)` holds for some part of 0..count.
template <class Test>
bool any_part(Index count, Index grain, const Test& test) {
  std::atomic<bool> found = false;
  parallel_for(ceil_div(count, grain), 1, [&](Extent parts) {
    for (Index i = parts.begin; i < parts.end && !found; ++i)
      if (test(Extent{i * grain, std::min(count, (i + 1) * grain)})) found = true;
  });
  return found;
}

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
  Finder finder(x);
  const std::span<const SortKey> keys = finder.keys({0, x.rows()});
  Matrix result = Matrix::uninitialized(std::ssize(keys), 1);
  write_in_hash_order(keys, result.mutable_cells());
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
      write_in_hash_order(finder.keys({r, r + 1}), &csr.values[csr.starts[r]]);
    }
  });
  csr.drop_zeros();
  return Matrix(x.rows(), longest, std::move(csr)).in_best_format();
}

bool contains_value(const Matrix& x, double value) {
  if (value != value) return x.range().has_nan;
  if (x.is_sparse() && value == 0) return x.nonzeros() < x.size();
  const double* cells = x.is_dense() ? x.cells() : x.csr().values.data();
  return any_part(x.stored_cells(), 2 * cells_per_task, [=](Extent part) {
    return std::find(cells + part.begin, cells + part.end, value) != cells + part.end;
  });
}

bool contains_row(const Matrix& x, const Matrix& row) {
  const Matrix wanted = x.is_dense() ? row.dense() : row.sparse();
  const auto matches = [&](Index r) {
    if (x.is_dense()) return std::equal(x.row(r), x.row(r + 1), wanted.cells(), is_same);
    const SparseRow a = x.csr().row(r), b = wanted.csr().row(0);
    return a.size == b.size && std::equal(a.columns, a.columns + a.size, b.columns) &&
           std::equal(a.values, a.values + a.size, b.values, is_same);
  };
  return any_part(x.rows(), grain_for(8), [&](Extent part) {
    for (Index r = part.begin; r < part.end; ++r)
      if (matches(r)) return true;
    return false;
  });
}

std::pair<Matrix, Matrix> row_class_meet(const Matrix& a, const Matrix& b) {
  const Csr labels = a.sparse().csr();
  Csr numbers{labels.starts, labels.columns, Buffer<double>::zeros(labels.nonzeros())};
  Csr sizes{labels.starts, labels.columns, Buffer<double>::zeros(labels.nonzeros())};
  parallel_for(a.rows(), row_grain(a), [&](Extent part) {
    std::vector<std::tuple<Index, Index, Index>> members;  // The two labels, and the place.
    for (Index r = part.begin; r < part.end; ++r) {
      members.clear();
      for (Index i = labels.starts[r]; i < labels.starts[r + 1]; ++i) {
        const Index first = truncate_to_integer(labels.values[i]);
        const Index second = truncate_to_integer(b.at(b.rows() == 1 ? 0 : r, labels.columns[i]));
        if (first != 0 && second != 0) members.emplace_back(first, second, i);
      }
      std::sort(members.begin(), members.end());
      double number = 1;
      for (auto begin = members.begin(), end = begin; begin != members.end(); begin = end, ++number) {
        end = std::upper_bound(begin, members.end(), std::tuple(get<0>(*begin), get<1>(*begin), INT64_MAX));
        for (auto member = begin; member != end; ++member) {
          numbers.values[get<2>(*member)] = number;
          sizes.values[get<2>(*member)] = static_cast<double>(end - begin);
        }
      }
    }
  });
  const auto finish = [&](Csr& csr) {
    csr.drop_zeros();
    return Matrix(a.rows(), a.cols(), std::move(csr)).in_best_format();
  };
  return {finish(numbers), finish(sizes)};
}

}  // namespace hoplop::kernels
