#pragma once

#include "runtime/matrix/matrix.hpp"

namespace hoplop {

// A rectangle of dense cells inside a Buffer: cell (r, c) is `data[r * row_step + c * col_step]`.
// A step of 0 repeats the cells along that dimension.
struct Panel {
  const double* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index row_step = 0;
  Index col_step = 1;

  static Panel of(const Matrix& dense) { return {dense.cells(), dense.rows(), dense.cols(), dense.cols()}; }

  // A vector, or a single cell, repeated as far as needed.
  static Panel repeating(const Matrix& dense) {
    return {dense.cells(), dense.rows(), dense.cols(), dense.rows() == 1 ? 0 : dense.cols(), dense.cols() == 1 ? 0 : 1};
  }

  const double* row(Index r) const { return data + r * row_step; }
  double at(Index r, Index c) const { return row(r)[c * col_step]; }
  // Whether the cells form one run, row after row.
  bool is_contiguous() const { return (rows <= 1 || row_step == cols) && (cols <= 1 || col_step == 1); }

  Panel transposed() const { return {data, cols, rows, col_step, row_step}; }
  Panel part(Extent r, Extent c) const {
    return {data + r.begin * row_step + c.begin * col_step, r.size(), c.size(), row_step, col_step};
  }
};

}  // namespace hoplop
