#pragma once

#include <cstdint>

#include "runtime/base/buffer.hpp"
#include "runtime/base/function_ref.hpp"

namespace hoplop {

using Column = std::int32_t;

// The non-zeros of one row.
struct SparseRow {
  const Column* columns = nullptr;
  const double* values = nullptr;
  Index size = 0;

  // Where the non-zeros of `cols` lie in this row.
  Extent positions_of(Extent cols) const;
  SparseRow part(Extent positions) const {
    return {columns + positions.begin, values + positions.begin, positions.size()};
  }
  SparseRow within(Extent cols) const { return part(positions_of(cols)); }
  // Copies the non-zeros, moved `shift` columns to the right.
  void copy_to(Column* to_columns, double* to_values, Index shift = 0) const {
    for (Index i = 0; i < size; ++i) {
      to_columns[i] = static_cast<Column>(columns[i] + shift);
      to_values[i] = values[i];
    }
  }
};

// Compressed sparse rows. Within a row the columns ascend, and no stored value is zero (NaN is not zero).
// The buffers may be shared between matrices, so they are written only while they are being built.
struct Csr {
  Buffer<Index> starts;  // One for each row and one more; the first is 0.
  Buffer<Column> columns;
  Buffer<double> values;

  Index rows() const { return starts.size() - 1; }
  Index nonzeros() const { return starts[rows()]; }
  SparseRow row(Index r) const {
    return {columns.data() + starts[r], values.data() + starts[r], starts[r + 1] - starts[r]};
  }

  static Csr empty(Index rows);

  // Builds in two parallel passes: `count(r)` is the size of row r, and `fill(r, columns, values)` writes it.
  // `cost_per_row` is the rough number of cells that either call touches.
  static Csr build(Index rows, Index cost_per_row, FunctionRef<Index(Index)> count,
                   FunctionRef<void(Index, Column*, double*)> fill);

  // Restores the rule that no stored value is zero, after arithmetic that may have made some.
  void drop_zeros();
};

}  // namespace hoplop
