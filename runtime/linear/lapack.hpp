#pragma once

#include "runtime/base/buffer.hpp"

namespace hoplop {

// A rectangle of cells in LAPACK's order: cell (r, c) is `data[r + c * step]`.
// The cells of a dense Matrix, read this way, are its transpose.
struct ColumnMajor {
  ColumnMajor(double* cells, Index row_count, Index col_count);

  double* column(Index c) const { return data + c * step; }

  double* data;
  int rows;
  int cols;
  int step;
};

// Access to OpenBLAS, which is loaded on first use. An object that is made for enough work, and outside parallel
// work, lends OpenBLAS the process's own threads for as long as it lives. Borrowed ones come and go with the clock,
// which would show in the last bits. Any thread may make one.
class Lapack {
 public:
  explicit Lapack(double flops);
  Lapack(const Lapack&) = delete;
  Lapack& operator=(const Lapack&) = delete;
  ~Lapack();

  // Overwrites `a` with its vectors; the values ascend.
  void symmetric_eigen(ColumnMajor a, double* values) const;
  // A complex pair has its vector's real and imaginary parts in two columns. Destroys `a`.
  void general_eigen(ColumnMajor a, double* real_parts, ColumnMajor vectors) const;
  // The thin decomposition. Destroys `a`.
  void singular_values(ColumnMajor a, ColumnMajor u, double* values, ColumnMajor v_transposed) const;

 private:
  struct Routines;

  const Routines& routines_;
  bool lends_threads_;
};

}  // namespace hoplop
