#pragma once

#include <vector>

#include "runtime/cell/tally.hpp"
#include "runtime/matrix/panel.hpp"

namespace hoplop {

// Aggregates each row of `x`, whose columns are adjacent, on the calling thread.
void reduce_rows(Aggregation how, const Panel& x, double* out);

// Aggregates the columns of panel after panel. Narrow rows are laid side by side until they fill several SIMD packs,
// so an aggregate of all cells is simply that of one long column.
class ColumnTotals {
 public:
  ColumnTotals(Aggregation how, Index cols);

  void add(const Panel& x);
  // For totals of one column: takes every cell of `x` as a row.
  void add_all_cells(const Panel& x);

  // One for each column.
  std::vector<Tally> tallies() const;
  void write_results(double* out) const;

 private:
  Tally tally(Index col) const;
  void start(const Panel& x);
  void fold(const Panel& x);

  Aggregation how_;
  Index cols_;
  Index side_by_side_;
  Index period_;               // The cells that are folded at once, rounded up to whole packs.
  Buffer<double> state_;       // Three runs of `period_`: the values, their details, and the origins of a variance.
  std::vector<Index> counts_;  // For each of the rows that lie side by side.
};

}  // namespace hoplop
