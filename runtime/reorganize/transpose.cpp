#include "runtime/reorganize/transpose.hpp"

#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>

#include "runtime/base/partition.hpp"
#include "runtime/reorganize/out_of_core.hpp"

namespace hoplop::kernels {
namespace {

Matrix transpose_dense(const Matrix& x) {
  const Index rows = x.rows(), cols = x.cols();
  if (x.is_vector() || x.size() == 0) return x.reshaped_view(cols, rows);
  if (needs_panels(x)) return transpose_by_panels(x);
  constexpr Index side = 128;
  const Index height = cols < side ? round_up(side * side / cols, 8) : std::min(rows, side);
  const Index width = rows < side ? round_up(side * side / rows, 8) : side;
  const Index tiles_down = ceil_div(rows, height);
  Buffer<double> cells(x.size());
  parallel_for(tiles_down * ceil_div(cols, width), 2, [&](Extent tiles) {
    for (Index tile = tiles.begin; tile < tiles.end; ++tile) {
      const Index r = tile % tiles_down * height, c = tile / tiles_down * width;
      transpose_cells(x.row(r) + c, std::min(height, rows - r), std::min(width, cols - c), cols, &cells[c * rows + r],
                      rows);
    }
  });
  return {cols, rows, std::move(cells)};
}

// A counting sort of the non-zeros at `places`, which make up `rows` of the result, by their offsets in that band.
void sort_band(Csr& result, Extent rows, Extent places, const Column* offsets) {
  Index* ends = &result.starts[rows.begin + 1];
  std::fill_n(ends, rows.size(), 0);
  Buffer<std::pair<Column, double>> unsorted(places.size());
  for (Index i = places.begin; i < places.end; ++i) {
    ++ends[offsets[i]];
    unsorted[i - places.begin] = {result.columns[i], result.values[i]};
  }
  for (Index r = 0, place = places.begin; r < rows.size(); ++r) place += std::exchange(ends[r], place);
  for (Index i = places.begin; i < places.end; ++i) {
    const Index place = ends[offsets[i]]++;
    std::tie(result.columns[place], result.values[place]) = unsorted[i - places.begin];
  }
}

}  // namespace

// Writing to very many rows at once would miss the cache each time, so the non-zeros go to bands of rows first.
Csr transpose(const Csr& x, Index cols) {
  const Index count = x.nonzeros();
  if (count == 0) return Csr::empty(cols);
  const bool direct = cols <= 4096 || count <= 2 * cells_per_task;
  const int shift = direct ? 0 : static_cast<int>(std::bit_width(static_cast<std::uint64_t>(cols - 1))) - 8;
  const Column* columns = x.columns.data();
  Partition bands(count, ((cols - 1) >> shift) + 1, [=](Extent items, Index* counts) {
    for (Index i = items.begin; i < items.end; ++i) ++counts[columns[i] >> shift];
  });
  Csr result{direct ? bands.starts() : Buffer<Index>(cols + 1), Buffer<Column>(count), Buffer<double>(count)};
  Buffer<Column> offsets(direct ? 0 : count);
  bands.scatter([&, shift, direct](Extent items, Index* places) {
    Index r = std::upper_bound(x.starts.begin(), x.starts.end(), items.begin) - x.starts.begin() - 1;
    for (Index i = items.begin; i < items.end; ++r) {
      for (const Index end = std::min(items.end, x.starts[r + 1]); i < end; ++i) {
        const Column column = columns[i];
        const Index place = places[column >> shift]++;
        result.columns[place] = static_cast<Column>(r);
        result.values[place] = x.values[i];
        if (!direct) offsets[place] = column & ((1 << shift) - 1);
      }
    }
  });
  if (direct) return result;
  result.starts[0] = 0;
  bands.for_each_bucket([&](Index band, Extent places) {
    sort_band(result, {band << shift, std::min(cols, (band + 1) << shift)}, places, offsets.data());
  });
  return result;
}

Matrix transpose(const Matrix& x) {
  if (x.is_dense()) return transpose_dense(x);
  if (!Matrix::prefers_sparse(x.cols(), x.rows(), static_cast<double>(x.nonzeros()))) return transpose_dense(x.dense());
  return {x.cols(), x.rows(), transpose(x.csr(), x.cols())};
}

}  // namespace hoplop::kernels
