#include "runtime/reorganize/reshape.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/base/error.hpp"
#include "runtime/base/parallel.hpp"
#include "runtime/reorganize/pieces.hpp"
#include "runtime/reorganize/transpose.hpp"

namespace hoplop::kernels {
namespace {

// The non-zeros keep their order, so only their positions are new.
Matrix reshape_sparse(const Matrix& x, Index rows, Index cols) {
  const Csr& old = x.csr();
  Csr csr{Buffer<Index>(rows + 1), Buffer<Column>(old.nonzeros()), old.values};
  parallel_for(rows, grain_for(16), [&](Extent part) {
    for (Index r = part.begin; r < part.end; ++r) {
      const Index old_row = r * cols / x.cols(), old_col = r * cols % x.cols();
      csr.starts[r] = old.starts[old_row] + old.row(old_row).positions_of({old_col, x.cols()}).begin;
    }
  });
  csr.starts[rows] = old.nonzeros();
  parallel_for(x.rows(), grain_for(4 + 4 * old.nonzeros() / x.rows()), [&](Extent part) {
    for (Index r = part.begin; r < part.end; ++r)
      for (Index i = old.starts[r]; i < old.starts[r + 1]; ++i)
        csr.columns[i] = static_cast<Column>((r * x.cols() + old.columns[i]) % cols);
  });
  return {rows, cols, std::move(csr)};
}

}  // namespace

Matrix reshape(const Matrix& x, Index rows, Index cols, bool by_row) {
  check_dimensions(rows, cols);
  if (rows * cols != x.size())
    throw Error("cannot reshape a {} matrix to {} x {}: that would turn {} cells into {}", x.shape(), rows, cols,
                x.size(), rows * cols);
  if (!by_row) return transpose(reshape(transpose(x), cols, rows));
  if (x.is_sparse() && Matrix::prefers_sparse(rows, cols, static_cast<double>(x.nonzeros())))
    return reshape_sparse(x, rows, cols);
  return x.dense().reshaped_view(rows, cols);
}

Matrix diagonal_matrix(const Matrix& column, Index cols, Index first) {
  const Index rows = column.rows();
  const Matrix dense = column.dense();
  const double* cells = dense.cells();
  if (!Matrix::prefers_sparse(rows, cols, static_cast<double>(rows))) {
    auto all = Buffer<double>::zeros(rows * cols);
    for (Index r = 0; r < rows; ++r) all[r * cols + first + r] = cells[r];
    return {rows, cols, std::move(all)};
  }
  Csr csr{Buffer<Index>(rows + 1), Buffer<Column>(rows), Buffer<double>(rows)};
  parallel_for(rows, cells_per_task, [&](Extent part) {
    std::iota(&csr.starts[part.begin], &csr.starts[part.end], part.begin);
    std::iota(&csr.columns[part.begin], &csr.columns[part.end], first + part.begin);
    std::copy_n(cells + part.begin, part.size(), &csr.values[part.begin]);
  });
  csr.starts[rows] = rows;
  csr.drop_zeros();
  return {rows, cols, std::move(csr)};
}

Matrix diagonal_of(const Matrix& x, Index first) {
  Buffer<double> cells(x.rows());
  parallel_for(x.rows(), grain_for(16), [&](Extent part) {
    double* to = cells.data();
    if (x.is_sparse()) {
      for (Index r = part.begin; r < part.end; ++r) to[r] = x.at(r, first + r);
      return;
    }
    const double* from = x.cells() + first;
    for (Index r = part.begin, step = x.cols() + 1; r < part.end; ++r) to[r] = from[r * step];
  });
  return {x.rows(), 1, std::move(cells)};
}

Matrix triangle_of(const Matrix& x, Triangle triangle, Index first_row) {
  const Index rows = x.rows(), cols = x.cols();
  const auto inside = [=](Index r) {
    const Index edge = std::min(cols, first_row + r + (triangle.lower == triangle.with_diagonal));
    return triangle.lower ? Extent{0, edge} : Extent{edge, cols};
  };
  if (triangle.with_values && x.is_sparse()) {
    const Csr& csr = x.csr();
    const auto piece = [&](Index r, const auto& visit) { visit(csr.row(r).within(inside(r)), 0); };
    return {rows, cols, join_pieces(rows, csr.nonzeros(), piece)};
  }
  const auto write = [&](Index r, double* to) {
    const Extent part = inside(r);
    if (triangle.with_values)
      std::copy_n(x.row(r) + part.begin, part.size(), to);
    else
      std::fill_n(to, part.size(), 1.0);
  };
  Index nonzeros = 0;
  for (Index r = 0; r < rows; ++r) nonzeros += inside(r).size();
  if (Matrix::prefers_sparse(rows, cols, static_cast<double>(nonzeros))) {
    Csr csr = Csr::build(
        rows, nonzeros / rows, [&](Index r) { return inside(r).size(); },
        [&](Index r, Column* columns, double* values) {
          std::iota(columns, columns + inside(r).size(), inside(r).begin);
          write(r, values);
        });
    csr.drop_zeros();
    return {rows, cols, std::move(csr)};
  }
  Buffer<double> cells(x.size());
  parallel_for(rows, grain_for(cols), [&](Extent part) {
    for (Index r = part.begin; r < part.end; ++r) {
      double* row = cells.data() + r * cols;
      std::fill(row, row + inside(r).begin, 0.0);
      write(r, row + inside(r).begin);
      std::fill(row + inside(r).end, row + cols, 0.0);
    }
  });
  return {rows, cols, std::move(cells)};
}

}  // namespace hoplop::kernels
