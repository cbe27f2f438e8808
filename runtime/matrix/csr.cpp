#include "runtime/matrix/csr.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "runtime/base/parallel.hpp"

namespace hoplop {

Extent SparseRow::positions_of(Extent cols) const {
  if (size == 0 || columns[size - 1] < cols.begin) return {size, size};
  const Column* end = columns + size;
  const Column* first = columns[0] >= cols.begin ? columns : std::lower_bound(columns, end, cols.begin);
  if (end[-1] >= cols.end) end = std::lower_bound(first, first + std::min(end - first, cols.size()), cols.end);
  return {first - columns, end - columns};
}

Csr Csr::empty(Index rows) { return {Buffer<Index>::zeros(rows + 1), Buffer<Column>(0), Buffer<double>(0)}; }

Csr Csr::build(Index rows, Index cost_per_row, FunctionRef<Index(Index)> count,
               FunctionRef<void(Index, Column*, double*)> fill) {
  Csr csr{Buffer<Index>(rows + 1), {}, {}};
  const Index grain = grain_for(cost_per_row + 4);
  csr.starts[0] = 0;
  parallel_for(rows, grain, [&](Extent part) {
    for (Index r = part.begin; r < part.end; ++r) csr.starts[r + 1] = count(r);
  });
  std::partial_sum(csr.starts.begin(), csr.starts.end(), csr.starts.begin());
  csr.columns = Buffer<Column>(csr.nonzeros());
  csr.values = Buffer<double>(csr.nonzeros());
  parallel_for(rows, grain, [&](Extent part) {
    for (Index r = part.begin; r < part.end; ++r)
      if (csr.starts[r + 1] > csr.starts[r])
        fill(r, csr.columns.data() + csr.starts[r], csr.values.data() + csr.starts[r]);
  });
  return csr;
}

void Csr::drop_zeros() {
  std::atomic<bool> has_zero = false;
  parallel_for(nonzeros(), cells_per_task, [&](Extent part) {
    if (std::find(&values[part.begin], &values[part.end], 0.0) != &values[part.end]) has_zero = true;
  });
  if (!has_zero) return;
  const auto count = [&](Index r) {
    const SparseRow old = row(r);
    Index kept = 0;
    for (Index i = 0; i < old.size; ++i) kept += old.values[i] != 0;
    return kept;
  };
  *this = build(rows(), nonzeros() / rows(), count, [&](Index r, Column* kept_columns, double* kept_values) {
    const SparseRow old = row(r);
    // Each cell is written and then kept or not, without a branch. Ending at a non-zero, that stays inside the row.
    Index end = old.size;
    while (old.values[end - 1] == 0) --end;
    for (Index i = 0, kept = 0; i < end; ++i) {
      kept_columns[kept] = old.columns[i];
      kept_values[kept] = old.values[i];
      kept += old.values[i] != 0;
    }
  });
}

}  // namespace hoplop
