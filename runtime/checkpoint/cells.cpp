#include "runtime/checkpoint/cells.hpp"

#include <algorithm>

namespace hoplop::checkpoint {
namespace {

// In place of a number, or of the length of a text.
constexpr std::int64_t missing_cell = 0x7fff'9e37'79b9'7f10;

Csr decode_csr(Decoder& from, Index rows, Index cols) {
  Csr csr{.starts = from.array<Index>(rows + 1)};
  from.require(csr.starts[0] == 0 && std::ranges::is_sorted(csr.starts), "the rows of a matrix are out of order");
  csr.columns = from.array<Column>(csr.nonzeros());
  csr.values = from.array<double>(csr.nonzeros());
  for (Index r = 0; r < rows; ++r) {
    const SparseRow row = csr.row(r);
    for (Index i = 0, before = -1; i < row.size; before = row.columns[i++])
      from.require(row.columns[i] > before && row.columns[i] < cols && row.values[i] != 0, "a sparse row is invalid");
  }
  return csr;
}

void encode_cell(Encoder& to, ColumnType type, const FrameCell& cell) {
  if (cell.is_missing()) return to.integer(missing_cell);
  return holds_text(type) ? to.text(cell.text()) : to.integer(cell.integer());
}

FrameCell decode_cell(Decoder& from, ColumnType type, TextArena& arena) {
  const std::int64_t word = from.integer();
  if (word == missing_cell) return FrameCell::missing();
  if (holds_text(type)) return arena.put(from.bytes(word));
  return holds_reals(type) ? FrameCell::of_real(std::bit_cast<double>(word)) : FrameCell::of_integer(word);
}

}  // namespace

std::pair<Index, Index> decode_shape(Decoder& from) {
  constexpr Index limit = (Index{1} << 62) + 1;
  const Index rows = from.below(limit), cols = from.below(limit);
  from.require(rows == 0 || cols <= (limit - 1) / rows, "a size is out of range");
  return {rows, cols};
}

void encode_matrix(Encoder& to, const Matrix& x) {
  for (const Index field : {x.rows(), x.cols(), Index{x.is_sparse()}}) to.integer(field);
  if (!x.is_sparse()) return to.array(x.cells(), x.size());
  const Csr& csr = x.csr();
  to.array(csr.starts.data(), x.rows() + 1);
  to.array(csr.columns.data(), csr.nonzeros());
  to.array(csr.values.data(), csr.nonzeros());
}

Matrix decode_matrix(Decoder& from) {
  const auto [rows, cols] = decode_shape(from);
  if (from.flag()) return {rows, cols, decode_csr(from, rows, cols)};
  return {rows, cols, from.array<double>(rows * cols)};
}

void encode_frame(Encoder& to, const Frame& frame, Extent rows) {
  for (const Index field : {rows.size(), frame.cols(), Index{!frame.names.empty()}}) to.integer(field);
  for (Index c = 0; c < frame.cols(); ++c) {
    const FrameColumn& column = frame.columns[c];
    if (!frame.names.empty()) to.text(frame.names[c]);
    to.text(name_of(column.type));
    to.integer(column.inferred);
    to.integer(column.notes.distinct);
    to.text(column.notes.replacement);
    for (Index r = rows.begin; r < rows.end; ++r) encode_cell(to, column.type, column.cells[r]);
  }
}

Frame decode_frame(Decoder& from, TextArena& arena) {
  const auto [rows, cols] = decode_shape(from);
  from.require(rows * cols <= from.remaining() / Index{sizeof(FrameCell)}, "it ends too early");
  const bool has_names = from.flag();
  Frame frame(rows, {});
  while (frame.cols() < cols) {
    if (has_names) frame.names.emplace_back(from.text());
    FrameColumn& column = frame.columns.emplace_back(column_type_named(from.text()), rows);
    column.inferred = from.flag();
    column.notes.distinct = from.integer();
    column.notes.replacement = from.text();
    for (FrameCell& cell : column.cells) cell = decode_cell(from, column.type, arena);
  }
  return frame;
}

}  // namespace hoplop::checkpoint
