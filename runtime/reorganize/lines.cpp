#include "runtime/reorganize/lines.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "runtime/base/partition.hpp"
#include "runtime/reorganize/out_of_core.hpp"
#include "runtime/reorganize/pieces.hpp"

namespace hoplop::kernels {
namespace {

template <class Source>
Matrix gather_rows(const Matrix& x, Index rows, const Source& source) {
  const Index cols = x.cols();
  if (x.is_sparse()) {
    const Csr& csr = x.csr();
    const auto piece = [&](Index r, const auto& visit) { visit(csr.row(source(r)), 0); };
    return Matrix(rows, cols, join_pieces(rows, csr.nonzeros(), piece)).in_best_format();
  }
  Buffer<double> cells(rows * cols);
  parallel_for(rows, grain_for(cols + 1), [=, from = x.cells(), to = cells.data()](Extent part) {
    constexpr Index ahead = 32;
    const auto row = [=](Index r) {
      __builtin_prefetch(from + source(std::min(r + ahead, rows - 1)) * cols);
      return from + source(r) * cols;
    };
    copy_runs(part, cols, row, to, cols);
  });
  return {rows, cols, std::move(cells)};
}

// `item(i)` for each i in 0..count that passes `keep(i)`. Nothing branches on the test.
template <class Keep, class Item>
auto filter(Index count, const Keep& keep, const Item& item) {
  Partition partition(count, 1, [=](Extent part, Index* kept) {
    Index passed = 0;
    for (Index i = part.begin; i < part.end; ++i) passed += keep(i);
    *kept = passed;
  });
  Buffer<decltype(item(0))> items(partition.size());
  partition.scatter([=, first = items.data()](Extent part, Index* place) {
    // Every item is written, and the next overwrites one that failed, so the last must be one that passes.
    while (part.end > part.begin && !keep(part.end - 1)) --part.end;
    auto* to = first + *place;
    for (Index i = part.begin; i < part.end; ++i) {
      *to = item(i);
      to += keep(i);
    }
  });
  return items;
}

template <class Keep>
Buffer<Index> positions_where(Index count, const Keep& keep) {
  return filter(count, keep, [](Index i) { return i; });
}

Buffer<Index> positions_of_marks(const Buffer<bool>& marks) {
  return positions_where(marks.size(), [marked = marks.data()](Index i) { return marked[i]; });
}

// NaN counts, and -0 does not.
bool is_nonzero(double cell) { return cell != 0; }

Matrix pick_sparse_columns(const Matrix& x, const Buffer<Index>& columns) {
  auto new_number = Buffer<Column>::zeros(x.cols());  // From 1, and 0 for a column that is dropped.
  for (Index c = 0; c < columns.size(); ++c) new_number[columns[c]] = static_cast<Column>(c + 1);
  const Csr& csr = x.csr();
  const auto count = [&](Index r) {
    const SparseRow row = csr.row(r);
    Index kept = 0;
    for (Index i = 0; i < row.size; ++i) kept += new_number[row.columns[i]] > 0;
    return kept;
  };
  const auto fill = [&](Index r, Column* to_columns, double* to_values) {
    const SparseRow row = csr.row(r);
    Index end = row.size;
    while (new_number[row.columns[end - 1]] == 0) --end;
    for (Index i = 0, kept = 0; i < end; ++i) {
      const Column number = new_number[row.columns[i]];
      to_columns[kept] = number - 1;
      to_values[kept] = row.values[i];
      kept += number > 0;
    }
  };
  return Matrix(x.rows(), columns.size(), Csr::build(x.rows(), csr.nonzeros() / (x.rows() + 1), count, fill))
      .in_best_format();
}

}  // namespace

Matrix pick_rows(const Matrix& x, const Buffer<Index>& rows) {
  if (needs_panels(x)) return pick_rows_by_panels(x, rows);
  return gather_rows(x, rows.size(), [source = rows.data()](Index r) { return source[r]; });
}

Matrix pick_labelled_rows(const Matrix& x, const Matrix& labels) {
  return gather_rows(x, labels.rows(), [cells = labels.cells()](Index r) { return static_cast<Index>(cells[r]) - 1; });
}

Matrix pick_columns(const Matrix& x, const Buffer<Index>& columns) {
  if (x.is_sparse()) return pick_sparse_columns(x, columns);
  const Index cols = columns.size();
  if (x.rows() == 1) return pick_rows(x.reshaped_view(x.cols(), 1), columns).reshaped_view(1, cols);
  Buffer<double> cells(x.rows() * cols);
  parallel_for(x.rows(), grain_for(cols + 1), [&](Extent part) {
    for (Index r = part.begin; r < part.end; ++r)
      std::transform(columns.begin(), columns.end(), cells.data() + r * cols,
                     [row = x.row(r)](Index c) { return row[c]; });
  });
  return {x.rows(), cols, std::move(cells)};
}

Matrix reverse_rows(const Matrix& x) {
  return gather_rows(x, x.rows(), [last = x.rows() - 1](Index r) { return last - r; });
}

Matrix roll_rows(const Matrix& x, Index shift) {
  const Index rows = x.rows();
  if (rows == 0) return x;
  const Index wrapped = (shift % rows + rows) % rows;
  if (x.is_sparse()) return gather_rows(x, rows, [=](Index r) { return r - wrapped + (r < wrapped ? rows : 0); });
  Buffer<double> cells(x.size());
  copy_cells(x.row(rows - wrapped), wrapped * x.cols(), cells.data());
  copy_cells(x.cells(), (rows - wrapped) * x.cols(), cells.data() + wrapped * x.cols());
  return {rows, x.cols(), std::move(cells)};
}

Buffer<Index> occupied_rows(const Matrix& x) {
  if (x.is_sparse())
    return positions_where(x.rows(), [starts = x.csr().starts.data()](Index r) { return starts[r + 1] > starts[r]; });
  if (x.cols() == 1) return occupied_cells(x);
  Buffer<bool> marks(x.rows());
  parallel_for(x.rows(), grain_for(x.cols()), [&](Extent part) {
    for (Index r = part.begin; r < part.end; ++r) marks[r] = std::any_of(x.row(r), x.row(r + 1), is_nonzero);
  });
  return positions_of_marks(marks);
}

Buffer<Index> occupied_columns(const Matrix& x) {
  if (x.rows() == 1) return occupied_cells(x);
  auto marks = Buffer<bool>::zeros(x.cols());
  const auto mark = [&](Index c) {
    const std::atomic_ref<bool> marked(marks[c]);
    if (!marked.load(std::memory_order_relaxed)) marked.store(true, std::memory_order_relaxed);
  };
  if (x.is_sparse()) {
    parallel_for(x.nonzeros(), cells_per_task, [&, columns = x.csr().columns.data()](Extent part) {
      std::for_each(columns + part.begin, columns + part.end, mark);
    });
    return positions_of_marks(marks);
  }
  // Most columns are settled by the first few rows, so only those that still look empty are read.
  parallel_for(x.rows(), std::max<Index>(64, grain_for(x.cols())), [&](Extent part) {
    Buffer<Index> open(x.cols());
    std::iota(open.begin(), open.end(), 0);
    Index* end = open.end();
    for (Index r = part.begin; r < part.end && end != open.begin(); ++r)
      end = std::remove_if(open.begin(), end, [&, row = x.row(r)](Index c) {
        if (row[c] != 0) mark(c);
        return row[c] != 0;
      });
  });
  return positions_of_marks(marks);
}

Buffer<Index> occupied_cells(const Matrix& vector) {
  if (vector.is_dense())
    return positions_where(vector.size(), [cells = vector.cells()](Index i) { return cells[i] != 0; });
  if (vector.rows() != 1) return occupied_rows(vector);
  Buffer<Index> positions(vector.nonzeros());
  std::copy_n(vector.csr().columns.data(), positions.size(), positions.data());
  return positions;
}

Matrix nonzero_cells(const Matrix& x) {
  if (x.is_sparse()) return {x.nonzeros(), 1, x.csr().values.slice({0, x.nonzeros()})};
  const double* cells = x.cells();
  Buffer<double> kept = filter(
      x.size(), [=](Index i) { return cells[i] != 0; }, [=](Index i) { return cells[i]; });
  const Index count = kept.size();
  return {count, 1, std::move(kept)};
}

}  // namespace hoplop::kernels
