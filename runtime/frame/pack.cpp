#include "runtime/frame/pack.hpp"

#include "runtime/io/team.hpp"

namespace hoplop {

std::string pack_frame(const Frame& frame) {
  std::string bytes;
  for (const Index size : {frame.rows(), frame.cols(), std::ssize(frame.names)}) append_item(bytes, size);
  for (const std::string& name : frame.names) append_text(bytes, name);
  for (const FrameColumn& column : frame.columns) {
    append_item(bytes, column.type);
    append_item(bytes, column.inferred);
    append_item(bytes, column.notes.distinct);
    append_text(bytes, column.notes.replacement);
    append_bytes<FrameCell>(bytes, column.cells);
    for (const FrameCell& cell : column.cells)
      if (holds_text(column.type) && cell.is_in_arena()) append_text(bytes, cell.text());
  }
  return bytes;
}

Frame unpack_frame(std::string_view bytes) {
  Frame frame(take_item<Index>(bytes), {});
  frame.columns.resize(take_item<Index>(bytes));
  frame.names.resize(take_item<Index>(bytes));
  for (std::string& name : frame.names) name = take_text(bytes);
  for (FrameColumn& column : frame.columns) {
    column = FrameColumn(take_item<ColumnType>(bytes), frame.rows());
    column.inferred = take_item<bool>(bytes);
    column.notes.distinct = take_item<Index>(bytes);
    column.notes.replacement = take_text(bytes);
    for (FrameCell& cell : column.cells) cell = take_item<FrameCell>(bytes);
    for (FrameCell& cell : column.cells)
      if (holds_text(column.type) && cell.is_in_arena()) cell = column.mutable_arena().put(take_text(bytes));
  }
  return frame;
}

}  // namespace hoplop
