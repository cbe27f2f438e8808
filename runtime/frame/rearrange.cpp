#include "runtime/frame/rearrange.hpp"

#include <algorithm>
#include <unordered_set>

#include "runtime/base/parallel.hpp"
#include "runtime/frame/cast.hpp"
#include "runtime/frame/convert.hpp"

namespace hoplop::kernels {
namespace {

// A few cells take their texts along, so that they neither keep a large column alive nor make its next write copy it.
constexpr Index most_cells_to_copy = 256;

FrameColumn with_cells(FrameColumn column, Buffer<FrameCell> cells) {
  column.cells = std::move(cells);
  if (column.cells.size() > most_cells_to_copy || !column.arena) return column;
  const Ref<TextArena> source = std::exchange(column.arena, {});
  for (FrameCell& cell : column.cells)
    if (holds_text(column.type) && cell.is_in_arena()) cell = column.mutable_arena().put(cell.text());
  return column;
}

FrameColumn slice(const FrameColumn& column, Extent rows) {
  if (rows.size() == column.cells.size()) return column;
  const Buffer<FrameCell> part = column.cells.slice(rows);
  if (rows.size() > std::max(most_cells_to_copy, column.cells.size() / 4)) return with_cells(column, part);
  Buffer<FrameCell> copy(rows.size());
  std::ranges::copy(part, copy.begin());
  return with_cells(column, std::move(copy));
}

// Unlike convert_cell, this keeps every digit in a column of type FP32.
void copy_cells_into(FrameColumn& column, Index first_row, const FrameColumn& values, bool keeps_digits) {
  FrameCell* to = column.mutable_cells() + first_row;
  const ColumnType type = keeps_digits && column.type == ColumnType::Fp32 ? ColumnType::Fp64 : column.type;
  TextArena none;
  for (const FrameCell& cell : values.cells) {
    const bool is_same = values.type == column.type && (holds_text(type) ? !cell.is_in_arena() : keeps_digits);
    *to++ = is_same ? cell : convert_cell(values.type, cell, type, holds_text(type) ? column.mutable_arena() : none);
  }
}

std::optional<double> number_in(const FrameColumn& column, const FrameCell& cell) {
  return holds_text(column.type) ? number_in_text(cell) : stored_number(column.type, cell);
}

// Of two integer types or two real ones, the wider holds all values of the other.
ColumnType common_type(std::span<const FrameColumn* const> parts) {
  const auto [narrowest, widest] = std::ranges::minmax(parts, {}, &FrameColumn::type);
  if (holds_text(widest->type) && narrowest->type != widest->type) return ColumnType::String;
  const auto outgrows_float = [](const FrameColumn* part) {
    return holds_integers(part->type) && !std::ranges::all_of(part->cells, [&](FrameCell cell) {
             return holds_exactly(ColumnType::Fp32, stored_number(part->type, cell));
           });
  };
  return widest->type == ColumnType::Fp32 && std::ranges::any_of(parts, outgrows_float) ? ColumnType::Fp64
                                                                                        : widest->type;
}

// `parts` starts with `top` itself.
void append_parts(FrameColumn& top, std::span<const FrameColumn* const> parts, Index rows) {
  const ColumnType type = common_type(parts);
  const bool inferred = std::ranges::all_of(parts, &FrameColumn::inferred);
  Index filled = top.cells.size();
  if (type != top.type || top.cells.is_shared() || top.cells.capacity() < rows) {
    // Room to spare makes appending row by row take linear time.
    FrameColumn grown(type, rows - filled < filled / 8 ? rows + rows / 2 : rows);
    grown.notes = top.notes;
    if (type == top.type) {
      grown.arena = top.arena;
      std::ranges::copy(top.cells, grown.cells.begin());
    } else {
      copy_cells_into(grown, 0, top, true);
    }
    top = std::move(grown);
  }
  top.inferred = inferred;
  top.cells.resize(rows);
  for (const FrameColumn* part : parts.subspan(1))
    copy_cells_into(top, std::exchange(filled, filled + part->cells.size()), *part, true);
}

}  // namespace

Frame slice(const Frame& frame, Region region) {
  Frame result(region.rows.size(), {});
  result.columns.reserve(region.cols.size());
  for (Index c = region.cols.begin; c < region.cols.end; ++c)
    result.columns.push_back(slice(frame.columns[c], region.rows));
  if (!frame.names.empty())
    result.names.assign(frame.names.begin() + region.cols.begin, frame.names.begin() + region.cols.end);
  return result;
}

Frame pick_rows(const Frame& frame, std::span<const Index> rows) {
  Frame result(std::ssize(rows), frame.columns, frame.names);
  parallel_for(frame.cols(), grain_for(result.rows()), [&](Extent part) {
    for (Index c = part.begin; c < part.end; ++c) {
      Buffer<FrameCell> cells(result.rows());
      std::ranges::transform(rows, cells.begin(), [&](Index r) { return frame.columns[c].cells[r]; });
      result.columns[c] = with_cells(frame.columns[c], std::move(cells));
    }
  });
  return result;
}

Frame pick_columns(const Frame& frame, std::span<const Index> columns) {
  Frame result(frame.rows(), {});
  for (const Index c : columns) {
    result.columns.push_back(frame.columns[c]);
    if (!frame.names.empty()) result.names.push_back(frame.names[c]);
  }
  return result;
}

void assign(FrameColumn& column, Index first_row, const FrameColumn& values) {
  const auto is_number = [&](const FrameCell& cell) { return number_in(values, cell).has_value(); };
  const auto fits = [&](const FrameCell& cell) {
    const auto x = number_in(values, cell);
    return cell.is_missing() || (x && holds_exactly(column.type, *x));
  };
  if (!column.inferred || std::ranges::all_of(values.cells, fits))
    return copy_cells_into(column, first_row, values, column.inferred);
  const ColumnType before = column.type;
  column = converted(column, std::ranges::all_of(values.cells, is_number) ? ColumnType::Fp64 : ColumnType::String);
  copy_cells_into(column, first_row, values, true);
  if (column.type == ColumnType::Fp64) infer_type(column, before);
}

Frame bind_columns(Frame left, std::span<const Frame* const> right) {
  const auto has_names = [](const Frame* frame) { return !frame->names.empty(); };
  std::vector<std::string> names;
  const auto add_names = [&, wanted = has_names(&left) || std::ranges::any_of(right, has_names)](const Frame& frame) {
    for (Index c = 0; wanted && c < frame.cols(); ++c) names.push_back(frame.name(c));
  };
  add_names(left);
  for (const Frame* frame : right) {
    if (frame->rows() != left.rows())
      throw Error("cbind needs frames with equally many rows, but they are {} and {}", left.shape(), frame->shape());
    left.columns.insert(left.columns.end(), frame->columns.begin(), frame->columns.end());
    add_names(*frame);
  }
  if (std::unordered_set<std::string_view>(names.begin(), names.end()).size() < names.size()) names.clear();
  left.names = std::move(names);
  return left;
}

Frame bind_rows(Frame top, std::span<const Frame* const> below) {
  Index rows = top.rows();
  for (const Frame* frame : below) {
    if (frame->cols() != top.cols())
      throw Error("rbind needs frames with equally many columns, but they are {} and {}", top.shape(), frame->shape());
    rows += frame->rows();
  }
  check_frame_size(rows, top.cols());
  parallel_for(top.cols(), grain_for(rows - top.rows() + 16), [&](Extent part) {
    std::vector<const FrameColumn*> parts;
    for (Index c = part.begin; c < part.end; ++c) {
      parts.assign(1, &top.columns[c]);
      for (const Frame* frame : below) parts.push_back(&frame->columns[c]);
      append_parts(top.columns[c], parts, rows);
    }
  });
  return {rows, std::move(top.columns), std::move(top.names)};
}

}  // namespace hoplop::kernels
