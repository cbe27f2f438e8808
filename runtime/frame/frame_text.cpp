#include <fmt/core.h>

#include <algorithm>

#include "runtime/frame/convert.hpp"
#include "runtime/frame/frame.hpp"

namespace hoplop {
namespace {

Index shown(Index size, Index limit) { return limit < 0 ? size : std::min(size, limit); }

void append_frame_cell(std::string& out, ColumnType type, const FrameCell& cell, int decimal) {
  if (cell.is_missing()) {
    out += "null";
  } else if (type == ColumnType::Boolean) {
    out += cell.integer() != 0 ? "TRUE" : "FALSE";
  } else if (type == ColumnType::Fp64) {
    append_cell(out, cell.real(), decimal);
  } else {
    out += CellSpeller()(type, cell);
  }
}

}  // namespace

std::string frame_to_text(const Frame& frame, const TextOptions& options) {
  const Index cols = shown(frame.cols(), options.cols);
  std::string out = fmt::format("# FRAME: nrow = {}, ncol = {}{}#", frame.rows(), frame.cols(), options.line_separator);
  for (Index c = 0; c < cols; ++c) out.append(options.separator).append(frame.name(c));
  out.append(options.line_separator).append("#");
  for (Index c = 0; c < cols; ++c) out.append(options.separator).append(name_of(frame.columns[c].type));
  out += options.line_separator;
  for (Index r = 0; r < shown(frame.rows(), options.rows); ++r) {
    for (Index c = 0; c < cols; ++c) {
      if (c > 0) out += options.separator;
      append_frame_cell(out, frame.columns[c].type, frame.columns[c].cells[r], options.decimal);
    }
    out += options.line_separator;
  }
  return out;
}

}  // namespace hoplop
