#pragma once

#include <cstring>

#include "runtime/matrix/csr.hpp"

// The inner loops that put rows together from pieces of other rows.
namespace hoplop::kernels {

// Copies `width` cells from `source(r)` to `to + r * to_step` for each of `rows`. A call of memcpy would cost more
// than a short row does, so those are copied as two overlapping halves of a fixed size.
template <class Source>
void copy_runs(Extent rows, Index width, const Source& source, double* to, Index to_step) {
  const auto each_row = [&](const auto& copy) {
    for (Index r = rows.begin; r < rows.end; ++r) copy(to + r * to_step, source(r));
  };
  const auto in_halves = [&]<Index half>() {
    each_row([rest = width - half](double* target, const double* from) {
      std::memcpy(target, from, half * sizeof(double));
      std::memcpy(target + rest, from + rest, half * sizeof(double));
    });
  };
  if (width > 16)
    return each_row([=](double* target, const double* from) { std::memcpy(target, from, width * sizeof(double)); });
  if (width > 8) return in_halves.template operator()<8>();
  if (width > 4) return in_halves.template operator()<4>();
  if (width > 1) return in_halves.template operator()<2>();
  if (width == 1) each_row([](double* target, const double* from) { *target = *from; });
}

// As `SparseRow::copy_to`, and faster for a long piece.
inline void copy_piece(SparseRow piece, Column* columns, double* values, Index shift) {
  if (piece.size < 16) return piece.copy_to(columns, values, shift);
  std::memcpy(values, piece.values, piece.size * sizeof(double));
  std::memcpy(columns, piece.columns, piece.size * sizeof(Column));
  if (shift == 0) return;
  const auto by = static_cast<Column>(shift);
  Index i = 0;
  for (; i + 8 <= piece.size; i += 8)  // In runs that the compiler turns into SIMD.
    for (int j = 0; j < 8; ++j) columns[i + j] += by;
  for (; i < piece.size; ++i) columns[i] += by;
}

// Builds sparse rows for which `for_each_piece(r, visit)` calls `visit(piece, shift)` from left to right.
// `nonzeros` is a rough total.
template <class Pieces>
Csr join_pieces(Index rows, Index nonzeros, const Pieces& for_each_piece) {
  const auto count = [&](Index r) {
    Index size = 0;
    for_each_piece(r, [&](SparseRow piece, Index /*unused*/) { size += piece.size; });
    return size;
  };
  return Csr::build(rows, nonzeros / (rows + 1), count, [&](Index r, Column* columns, double* values) {
    for_each_piece(r, [&](SparseRow piece, Index shift) {
      copy_piece(piece, columns, values, shift);
      columns += piece.size;
      values += piece.size;
    });
  });
}

}  // namespace hoplop::kernels
