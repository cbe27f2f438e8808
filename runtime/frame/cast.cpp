#include "runtime/frame/cast.hpp"

#include <algorithm>

#include "runtime/base/error.hpp"
#include "runtime/frame/convert.hpp"
#include "runtime/io/assemble.hpp"
#include "runtime/io/in_order.hpp"
#include "runtime/io/nonzeros.hpp"

namespace hoplop::kernels {

Frame frame_from_matrix(const Matrix& x) {
  check_frame_size(x.rows(), x.cols());
  Frame frame = Frame::uninitialized(x.rows(), std::vector(x.cols(), ColumnType::Fp64));
  constexpr Index strip = 64;
  parallel_for(x.cols() > 0 ? x.rows() : 0, grain_for(x.cols()), [&](Extent part) {
    for (Index top = part.begin; top < part.end; top += strip) {
      const Index end = std::min(part.end, top + strip);
      for (Index c = 0; c < x.cols(); ++c)
        for (Index r = top; r < end; ++r)
          frame.columns[c].cells[r] = FrameCell::of_real(x.is_dense() ? x.row(r)[c] : 0);
      for (Index r = top; r < end && x.is_sparse(); ++r)
        for_each_nonzero(x, r, [&](Index c, double value) { frame.columns[c].cells[r] = FrameCell::of_real(value); });
    }
  });
  parallel_for(x.cols(), grain_for(x.rows()), [&](Extent part) {
    for (Index c = part.begin; c < part.end; ++c) infer_type(frame.columns[c], ColumnType::Boolean);
  });
  return frame;
}

Matrix frame_to_matrix(const Frame& frame, Index first_row) {
  const Index cols = frame.cols();
  const Index height = std::max<Index>(8, grain_for(cols));
  std::vector<Extent> parts;
  for (Index r = 0; r < frame.rows(); r += height) parts.push_back({r, std::min(frame.rows(), r + height)});
  return io::assemble_rows(parts, cols, [&](Index i, double* cells) {
    for (Index c = 0; c < cols; ++c)
      for (Index r = 0; r < parts[i].size(); ++r)
        cells[r * cols + c] = number_at(frame, parts[i].begin + r, c, first_row);
  });
}

Frame make_frame(std::span<const Value> data, Index rows, std::span<const ColumnType> types) {
  const auto cols = std::ssize(types);
  Frame frame = Frame::uninitialized(rows, types);
  const bool repeats = std::ssize(data) != rows * cols;
  if (repeats && data.size() != 1 && std::ssize(data) != cols)
    throw Error("a frame of {} x {} needs 1, {} or {} values, but there are {}", rows, cols, cols, rows * cols,
                data.size());
  for (Index c = 0; c < cols; ++c) {
    FrameColumn& column = frame.columns[c];
    const auto cell_for = [&](const Value& value) {
      if (!value.is_scalar()) throw Error("the cells of a frame must be scalars, but one is {}", describe(value));
      if (value.is_string() && value.text().empty()) return FrameCell::missing();
      const FrameColumn given = scalar_as_column(value);
      return convert_cell(given.type, given.cells[0], column.type, column.mutable_arena());
    };
    if (repeats) std::ranges::fill(column.cells, cell_for(data[data.size() == 1 ? 0 : c]));
    for (Index r = 0; r < rows && !repeats; ++r) column.cells[r] = cell_for(data[r * cols + c]);
  }
  return frame;
}

Frame text_row(std::span<const std::string> texts) {
  Frame frame = Frame::uninitialized(1, std::vector(texts.size(), ColumnType::String));
  TextArena arena;
  for (std::size_t c = 0; c < texts.size(); ++c) frame.columns[c].cells[0] = arena.put(texts[c]);
  frame.keep_texts({&arena, 1});
  return frame;
}

FrameColumn converted(const FrameColumn& column, ColumnType type) {
  if (column.type == type) return column;
  FrameColumn result(type, column.cells.size());
  result.notes = column.notes;
  TextArena& arena = result.mutable_arena();
  std::ranges::transform(column.cells, result.cells.begin(),
                         [&](const FrameCell& cell) { return convert_cell(column.type, cell, type, arena); });
  return result;
}

void infer_type(FrameColumn& column, ColumnType least) {
  ColumnType type = least;
  const auto fits = [&](FrameCell cell) { return cell.is_missing() || holds_exactly(type, cell.real()); };
  while (type != ColumnType::Fp64 && !std::ranges::all_of(column.cells, fits))
    type = static_cast<ColumnType>(static_cast<int>(type) + 1);
  column.type = type;
  column.inferred = true;
  if (!holds_integers(type)) return;
  for (FrameCell& cell : std::span(column.mutable_cells(), column.cells.size()))
    if (!cell.is_missing()) cell = FrameCell::of_integer(static_cast<std::int64_t>(cell.real()));
}

}  // namespace hoplop::kernels
