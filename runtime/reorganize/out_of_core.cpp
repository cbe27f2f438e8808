#include "runtime/reorganize/out_of_core.hpp"

#include <algorithm>

#include "runtime/base/budget.hpp"
#include "runtime/base/mappings.hpp"
#include "runtime/base/parallel.hpp"
#include "runtime/reorganize/transpose.hpp"
#include "runtime/sort/sort.hpp"

namespace hoplop::kernels {
namespace {

constexpr Index cells_per_page = huge_page / sizeof(double);

Index panel_cells() { return std::max(4 * cells_per_page, static_cast<Index>(resident_budget() / 3 / sizeof(double))); }

void transpose_panel(const Matrix& x, Extent rows, Extent cols, double* result) {
  constexpr Index band = 16;
  parallel_for(ceil_div(rows.size(), band), grain_for(band * cols.size()), [&](Extent bands) {
    for (Index r = rows.begin + bands.begin * band; r < std::min(rows.end, rows.begin + bands.end * band); r += band) {
      transpose_cells(x.row(r) + cols.begin, std::min(band, rows.end - r), cols.size(), x.cols(),
                      result + cols.begin * x.rows() + r, x.rows());
    }
  });
}

}  // namespace

bool needs_panels(const Matrix& x) { return spilled_bytes() > 0 && x.is_dense() && x.size() > panel_cells(); }

Matrix transpose_by_panels(const Matrix& x) {
  // Runs of a few pages in each row of the result waste little on the pages at their ends.
  const Index height = std::min(x.rows(), 4 * cells_per_page), width = panel_cells() / height;
  Buffer<double> cells(x.size());
  for (Index r = 0; r < x.rows(); r += height)
    for (Index c = 0; c < x.cols(); c += width)
      transpose_panel(x, {r, std::min(x.rows(), r + height)}, {c, std::min(x.cols(), c + width)}, cells.data());
  return {x.cols(), x.rows(), std::move(cells)};
}

Matrix pick_rows_by_panels(const Matrix& x, const Buffer<Index>& rows) {
  const Index cols = x.cols(), height = std::max<Index>(1, panel_cells() / (cols + 2));  // Two for sorting.
  Buffer<double> cells(rows.size() * cols);
  for (Index first = 0; first < rows.size(); first += height) {
    const Index* sources = rows.data() + first;
    const Buffer<Index> order =
        stable_order(reinterpret_cast<const SortKey*>(sources), std::min(height, rows.size() - first));
    parallel_for(order.size(), grain_for(cols), [&](Extent part) {
      for (Index i = part.begin; i < part.end; ++i)
        std::copy_n(x.row(sources[order[i]]), cols, &cells[(first + order[i]) * cols]);
    });
  }
  return {rows.size(), cols, std::move(cells)};
}

}  // namespace hoplop::kernels
