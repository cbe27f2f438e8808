#include "runtime/sort/order.hpp"

#include <algorithm>
#include <vector>

#include "runtime/reorganize/lines.hpp"
#include "runtime/sort/sort.hpp"

namespace hoplop::kernels {
namespace {

Buffer<SortKey> column_keys(const Matrix& x, Index column, bool decreasing) {
  Buffer<SortKey> keys(x.rows());
  parallel_for(x.rows(), cells_per_task / 2, [&, to = keys.data(), column, decreasing](Extent part) {
    if (x.is_sparse()) {
      for (Index r = part.begin; r < part.end; ++r) to[r] = directed(key_of(x.at(r, column)), decreasing);
      return;
    }
    const double* from = x.cells() + column;
    for (Index r = part.begin, step = x.cols(); r < part.end; ++r) to[r] = directed(key_of(from[r * step]), decreasing);
  });
  return keys;
}

// Sorts rows that are tied so far by the remaining columns. Each round looks only at the runs that are still tied.
void break_ties(const Matrix& x, Index* rows, Index count, std::span<const Index> by, bool decreasing) {
  std::vector<Extent> runs = {{0, count}}, next;
  for (std::size_t level = 0; level < by.size() && !runs.empty(); ++level, runs = std::exchange(next, {})) {
    const auto key = [&](Index r) { return directed(key_of(x.at(r, by[level])), decreasing); };
    for (const Extent run : runs) {
      sort_positions(rows + run.begin, run.size(), key);
      if (level + 1 == by.size()) continue;
      for (Index begin = run.begin, end = begin; begin < run.end; begin = end) {
        while (end < run.end && key(rows[end]) == key(rows[begin])) ++end;
        if (end - begin > 1) next.push_back({begin, end});
      }
    }
  }
}

}  // namespace

Buffer<Index> row_order(const Matrix& x, std::span<const Index> by, bool decreasing) {
  const Buffer<SortKey> keys = column_keys(x, by[0], decreasing);
  Buffer<Index> order = stable_order(keys.data(), x.rows());
  if (by.size() == 1) return order;
  Buffer<SortKey> sorted(x.rows());
  parallel_for(x.rows(), cells_per_task, [&](Extent part) {
    for (Index i = part.begin; i < part.end; ++i) sorted[i] = keys[order[i]];
  });
  for_each_tie(
      x.rows(), [&](Index i) { return sorted[i]; },
      [&](Extent run) { break_ties(x, &order[run.begin], run.size(), by.subspan(1), decreasing); });
  return order;
}

Matrix sort_rows(const Matrix& x, std::span<const Index> by, bool decreasing) {
  if (x.cols() > 1) return pick_rows(x, row_order(x, by, decreasing));
  return {x.rows(), 1, sorted_cells(x.dense().cells(), x.rows(), decreasing)};
}

Matrix to_row_numbers(const Buffer<Index>& positions) {
  Buffer<double> cells(positions.size());
  parallel_for(cells.size(), cells_per_task, [&](Extent part) {
    for (Index i = part.begin; i < part.end; ++i) cells[i] = static_cast<double>(positions[i] + 1);
  });
  return {positions.size(), 1, std::move(cells)};
}

}  // namespace hoplop::kernels
