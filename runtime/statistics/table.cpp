#include "runtime/statistics/table.hpp"

#include <algorithm>
#include <atomic>

#include "runtime/base/error.hpp"
#include "runtime/base/parallel.hpp"
#include "runtime/matrix/triples.hpp"

namespace hoplop::kernels {
namespace {

// The cells of a matrix, or one number for all positions.
class Operand {
 public:
  explicit Operand(const Value& value)
      : matrix_(value.is_matrix() ? value.matrix() : Matrix::filled(1, 1, value.number())), step_(value.is_matrix()) {}

  Range range() const { return matrix_.range(); }
  bool is_one() const { return step_ == 0 && matrix_.at(0, 0) == 1; }

  struct Cells {
    const double* first;
    Index step;
    double operator[](Index i) const { return first[i * step]; }
  };
  Cells cells() {
    matrix_ = matrix_.dense();
    return {matrix_.cells(), step_};
  }

 private:
  Matrix matrix_;
  Index step_;
};

struct Entries {
  Index count;
  Operand::Cells row_labels, col_labels, weights;

  bool is_skipped(Index i) const {
    return row_labels[i] != row_labels[i] || col_labels[i] != col_labels[i] || weights[i] != weights[i];
  }
};

const Matrix& shaping_operand(std::initializer_list<const Value*> operands) {
  const Matrix* first = nullptr;
  for (const Value* operand : operands) {
    if (!operand->is_matrix()) continue;
    if (!first) first = &operand->matrix();
    if (!first->same_shape(operand->matrix()) && !is_turned_vector(*first, operand->matrix()))
      throw Error("table needs matrices of one shape, but one is {} and another is {}", first->shape(),
                  operand->matrix().shape());
  }
  if (!first) throw Error("table needs a matrix of labels, but it got only numbers");
  return *first;
}

void check_labels(const Range& labels) {
  if (truncate_to_integer(labels.min) < 1)
    throw Error("the labels of table must be 1 or more, but one is {}", labels.min);
}

Index largest(const Range& labels) { return std::max<Index>(0, truncate_to_integer(labels.max)); }

Range range_of_kept(const Entries& entries, Operand::Cells labels) {
  const auto scan = [&](Extent part) {
    Range range;
    for (Index i = part.begin; i < part.end; ++i)
      if (!entries.is_skipped(i)) range.include(Range::of(labels[i]));
    return range;
  };
  return parallel_reduce({0, entries.count}, cells_per_task, scan,
                         [](Range& all, const Range& more) { all.include(more); });
}

bool counts_from_one(const Value& labels) {
  if (!labels.is_matrix() || labels.matrix().cols() != 1 || !labels.matrix().is_dense()) return false;
  const double* cells = labels.matrix().cells();
  const Index count = labels.matrix().rows();
  if (count == 0 || cells[0] != 1 || cells[count - 1] != static_cast<double>(count)) return false;
  std::atomic<bool> counts = true;
  parallel_for(count, cells_per_task, [&](Extent part) {
    Index i = part.begin;
    while (i < part.end && cells[i] == static_cast<double>(i + 1)) ++i;
    if (i < part.end) counts = false;
  });
  return counts;
}

// Row r has at most the one non-zero `weights[r]`.
Matrix one_per_row(Index count, Operand& labels, Operand& weight, TableSize size) {
  const Entries entries{count, labels.cells(), labels.cells(), weight.cells()};
  const Range range = weight.range().has_nan ? range_of_kept(entries, entries.col_labels) : labels.range();
  check_labels(range);
  const Index rows = size.rows.value_or(count), cols = size.cols.value_or(largest(range));
  check_dimensions(rows, cols);
  const auto column_of = [=](Index r) { return truncate_to_integer(entries.col_labels[r]) - 1; };
  const auto is_stored = [=](Index r) {
    return r < count && !entries.is_skipped(r) && column_of(r) < cols && entries.weights[r] != 0;
  };
  if (!Matrix::prefers_sparse(rows, cols, static_cast<double>(std::min(rows, count)))) {
    Buffer<double> cells(rows * cols);
    parallel_for(rows, grain_for(cols + 4), [=, to = cells.data()](Extent part) {
      constexpr Index band = 256;
      for (Index r = part.begin; r < part.end; ++r) {
        if ((r - part.begin) % band == 0) std::fill_n(to + r * cols, std::min(band, part.end - r) * cols, 0.0);
        if (is_stored(r)) to[r * cols + column_of(r)] = entries.weights[r];
      }
    });
    return {rows, cols, std::move(cells)};
  }
  Csr csr{Buffer<Index>(rows + 1), Buffer<Column>(rows), Buffer<double>(rows)};
  const bool stores_all = rows <= count && weight.is_one() && !range.has_nan && largest(range) <= cols;
  parallel_for(rows, grain_for(4), [&](Extent part) {
    for (Index r = part.begin; r < part.end; ++r) {
      const bool stored = stores_all || is_stored(r);
      csr.starts[r] = r;
      csr.columns[r] = stored ? static_cast<Column>(column_of(r)) : 0;
      csr.values[r] = stored ? entries.weights[r] : 0;
    }
  });
  csr.starts[rows] = rows;
  if (!stores_all) csr.drop_zeros();
  return {rows, cols, std::move(csr)};
}

Index read_clean(Entries entries, Extent items, Triple* to) {
  for (Index i = items.begin; i < items.end; ++i)
    *to++ = {static_cast<Index>(entries.row_labels[i] + 0x1p-53) - 1,
             static_cast<Index>(entries.col_labels[i] + 0x1p-53) - 1, entries.weights[i]};
  return items.size();
}

Index read_checked(Entries entries, Index rows, Index cols, Extent items, Triple* to) {
  Index count = 0;
  for (Index i = items.begin; i < items.end; ++i) {
    if (entries.is_skipped(i)) continue;
    to[count] = {truncate_to_integer(entries.row_labels[i]) - 1, truncate_to_integer(entries.col_labels[i]) - 1,
                 entries.weights[i]};
    count += to[count].row < rows && to[count].col < cols;
  }
  return count;
}

}  // namespace

bool is_turned_vector(const Matrix& a, const Matrix& b) {
  return (a.rows() == 1) != (a.cols() == 1) && a.rows() == b.cols() && a.cols() == b.rows();
}

Matrix table(const Value& row_labels, const Value& col_labels, const Value& weights, TableSize size) {
  const Index count = shaping_operand({&row_labels, &col_labels, &weights}).size();
  if (count == 0) return Matrix::zeros(size.rows.value_or(0), size.cols.value_or(0));
  Operand down(row_labels), across(col_labels), weight(weights);
  if (counts_from_one(row_labels)) return one_per_row(count, across, weight, size);

  Range down_range = down.range(), across_range = across.range();
  const bool has_nan = down_range.has_nan || across_range.has_nan || weight.range().has_nan;
  if (has_nan) {
    const Entries all{count, down.cells(), across.cells(), weight.cells()};
    down_range = range_of_kept(all, all.row_labels);
    across_range = range_of_kept(all, all.col_labels);
  }
  check_labels(down_range);
  check_labels(across_range);
  const Index rows = size.rows.value_or(largest(down_range)), cols = size.cols.value_or(largest(across_range));
  const bool is_clean = !has_nan && largest(down_range) <= rows && largest(across_range) <= cols;
  const Entries entries{count, down.cells(), across.cells(), weight.cells()};
  const auto read = [&](Extent items, Triple* to) {
    return is_clean ? read_clean(entries, items, to) : read_checked(entries, rows, cols, items, to);
  };
  return from_triples(rows, cols, {count, read}, weight.is_one() ? Repeats::Count : Repeats::Sum);
}

Matrix one_hot(const Matrix& col_labels, TableSize size) {
  if (col_labels.cols() != 1 || col_labels.rows() == 0) {
    // This fails just as `table(seq(1, nrow(labels)), labels)` does; seq(1, 0) has two rows.
    const Index rows = col_labels.rows() == 0 ? 2 : col_labels.rows();
    return table(Matrix::filled(rows, 1, 1), col_labels, 1, size);
  }
  Operand labels(col_labels), weight(1);
  return one_per_row(col_labels.rows(), labels, weight, size);
}

}  // namespace hoplop::kernels
