#include "runtime/matrix/triples.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <tuple>

#include "runtime/base/partition.hpp"
#include "runtime/sort/sort.hpp"

namespace hoplop {
namespace {

using kernels::SortKey;

template <class Visit>
void for_each_triple(const TripleSource& source, Extent items, const Visit& visit) {
  std::array<Triple, TripleSource::most_per_read> batch;
  for (Index first = items.begin; first < items.end; first += TripleSource::most_per_read) {
    const Index count = source.read({first, std::min(items.end, first + TripleSource::most_per_read)}, batch.data());
    for (Index i = 0; i < count; ++i) visit(batch[i]);
  }
}

void apply(double& cell, double value, Repeats repeats) {
  cell = repeats == Repeats::LastWins ? value : cell + (repeats == Repeats::Count ? 1 : value);
}

int bits_for(Index count) { return static_cast<int>(std::bit_width(static_cast<SortKey>(count - 1))); }

// The triples, in their order, dealt into bands of rows that are small enough for the cache.
class Bands {
 public:
  Bands(Index rows, Index cols, const TripleSource& source, Repeats repeats)
      : rows_(rows),
        cols_(cols),
        repeats_(repeats),
        column_bits_(bits_for(cols)),
        row_bits_(std::max(0, bits_for(rows) - std::min(10, bits_for(source.size / 4096 + 1)))),
        partition_(source.size, ((rows - 1) >> row_bits_) + 1,
                   [&](Extent items, Index* counts) {
                     for_each_triple(source, items, [counts, shift = row_bits_](const Triple& triple) {
                       ++counts[triple.row >> shift];
                     });
                   }),
        keys_(partition_.size()),
        values_(repeats == Repeats::Count ? 0 : partition_.size()) {
    partition_.scatter([&](Extent items, Index* places) {
      for_each_triple(source, items,
                      [=, keys = keys_.data(), values = values_.data(), row_bits = row_bits_,
                       column_bits = column_bits_](const Triple& triple) {
                        const Index place = places[triple.row >> row_bits]++;
                        keys[place] = static_cast<SortKey>(triple.row << column_bits | triple.col);
                        if (repeats != Repeats::Count) values[place] = triple.value;
                      });
    });
  }

  Matrix to_dense() const {
    Matrix result = Matrix::uninitialized(rows_, cols_);
    double* cells = result.mutable_cells();
    partition_.for_each_bucket([&](Index band, Extent items) {
      std::fill_n(cells + rows_of(band).begin * cols_, rows_of(band).size() * cols_, 0.0);
      for (Index i = items.begin; i < items.end; ++i)
        apply(cells[row_of(keys_[i]) * cols_ + col_of(keys_[i])], value_at(i), repeats_);
    });
    return result;
  }

  Matrix to_sparse() {
    std::vector<Index> firsts(partition_.buckets() + 1);
    partition_.for_each_bucket([&](Index band, Extent items) {
      sort(items);
      Index count = 0;
      for_each_nonzero(items, [&](SortKey /*unused*/, double /*unused*/) { ++count; });
      firsts[band + 1] = count;
    });
    std::partial_sum(firsts.begin(), firsts.end(), firsts.begin());
    Csr csr{Buffer<Index>(rows_ + 1), Buffer<Column>(firsts.back()), Buffer<double>(firsts.back())};
    csr.starts[0] = 0;
    partition_.for_each_bucket([&](Index band, Extent items) { store(rows_of(band), items, firsts[band], csr); });
    return {rows_, cols_, std::move(csr)};
  }

 private:
  Extent rows_of(Index band) const { return {band << row_bits_, std::min(rows_, (band + 1) << row_bits_)}; }
  Index row_of(SortKey key) const { return static_cast<Index>(key >> column_bits_); }
  Index col_of(SortKey key) const { return static_cast<Index>(key & ((SortKey{1} << column_bits_) - 1)); }
  double value_at(Index i) const { return repeats_ == Repeats::Count ? 1 : values_[i]; }

  void sort(Extent items) {
    SortKey* keys = keys_.data() + items.begin;
    if (repeats_ == Repeats::Count) return kernels::sort_keys(keys, items.size());
    if (std::is_sorted(keys, keys + items.size())) return;
    const Buffer<Index> order = kernels::stable_order(keys, items.size());
    Buffer<std::pair<SortKey, double>> unsorted(items.size());
    double* values = values_.data() + items.begin;
    for (Index i = 0; i < items.size(); ++i) unsorted[i] = {keys[i], values[i]};
    for (Index i = 0; i < items.size(); ++i) std::tie(keys[i], values[i]) = unsorted[order[i]];
  }

  // Calls `visit(key, cell)` for a sorted band, with repeats merged.
  template <class Visit>
  void for_each_nonzero(Extent items, const Visit& visit) const {
    for (Index i = items.begin; i < items.end;) {
      const SortKey key = keys_[i];
      double cell = value_at(i);
      for (++i; i < items.end && keys_[i] == key; ++i) apply(cell, value_at(i), repeats_);
      if (cell != 0) visit(key, cell);
    }
  }

  void store(Extent rows, Extent items, Index place, Csr& csr) const {
    Index* ends = csr.starts.data() + 1;
    std::fill_n(ends + rows.begin, rows.size(), place);
    for_each_nonzero(items, [&](SortKey key, double cell) {
      csr.columns[place] = static_cast<Column>(col_of(key));
      csr.values[place] = cell;
      ends[row_of(key)] = ++place;
    });
    for (Index r = rows.begin + 1; r < rows.end; ++r) ends[r] = std::max(ends[r], ends[r - 1]);
  }

  Index rows_, cols_;
  Repeats repeats_;
  int column_bits_;
  int row_bits_;  // A band has 2^row_bits_ rows.
  Partition partition_;
  Buffer<SortKey> keys_;  // The row, and below it the column.
  Buffer<double> values_;
};

// Each task fills a matrix of its own, and these are added up.
Matrix fill_directly(Index rows, Index cols, const TripleSource& source, Repeats repeats) {
  const auto fill = [&](Extent items) {
    auto cells = Buffer<double>::zeros(rows * cols);
    for_each_triple(source, items, [=, to = cells.data()](const Triple& triple) {
      apply(to[triple.row * cols + triple.col], triple.value, repeats);
    });
    return cells;
  };
  const Index grain = repeats == Repeats::LastWins ? source.size : std::max(2 * cells_per_task, 4 * rows * cols);
  return {rows, cols,
          parallel_reduce({0, source.size}, grain, fill, [](Buffer<double>& all, const Buffer<double>& more) {
            for (Index i = 0; i < all.size(); ++i) all[i] += more[i];
          })};
}

}  // namespace

Matrix from_triples(Index rows, Index cols, const TripleSource& source, Repeats repeats) {
  constexpr Index most_cells_in_cache = Index{1} << 20;
  check_dimensions(rows, cols);
  if (rows == 0 || cols == 0 || source.size == 0) return Matrix::zeros(rows, cols);
  if (Matrix::prefers_sparse(rows, cols, static_cast<double>(source.size)))
    return Bands(rows, cols, source, repeats).to_sparse();
  if (rows * cols <= most_cells_in_cache || source.size < cells_per_task)
    return fill_directly(rows, cols, source, repeats).in_best_format();
  return Bands(rows, cols, source, repeats).to_dense().in_best_format();
}

Matrix from_triples(Index rows, Index cols, std::span<const std::vector<Triple>> parts, Repeats repeats) {
  std::vector<Index> firsts = {0};
  for (const std::vector<Triple>& part : parts) firsts.push_back(firsts.back() + std::ssize(part));
  const auto read = [&](Extent items, Triple* to) {
    auto part = std::upper_bound(firsts.begin(), firsts.end(), items.begin) - firsts.begin() - 1;
    for (Index next = items.begin; next < items.end; ++part) {
      const Index count = std::min(items.end, firsts[part + 1]) - next;
      to = std::copy_n(parts[part].begin() + (next - firsts[part]), count, to);
      next += count;
    }
    return items.size();
  };
  return from_triples(rows, cols, {firsts.back(), read}, repeats);
}

}  // namespace hoplop
