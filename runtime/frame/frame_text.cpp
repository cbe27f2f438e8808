#include <fmt/core.h>

#include <algorithm>

#include "runtime/frame/convert.hpp"
#include "runtime/frame/frame.hpp"

namespace hoplop {
namespace {

void append_cell(std::string& out, ColumnType type, const FrameCell& cell, int decimal) {
  if (cell.is_missing()) {
    out += "null";
  } else if (type == ColumnType::Boolean) {
    out += cell.integer() != 0 ? "TRUE" : "FALSE";
  } else if (type == ColumnType::Fp64) {
    out += fmt::format("{:.{}f}", cell.real(), decimal);
  } else {
    out += CellSpeller()(type, cell);
  }
}

}  // namespace

std::string frame_to_text(const Frame& frame, const FrameLayout& layout) {
  const Index cols = std::min(frame.cols(), layout.cols);
  std::string out = fmt::format("# FRAME: nrow = {}, ncol = {}{}#", frame.rows(), frame.cols(), layout.linesep);
  for (Index c = 0; c < cols; ++c) out.append(layout.sep).append(frame.name(c));
  out.append(layout.linesep).append("#");
  for (Index c = 0; c < cols; ++c) out.append(layout.sep).append(name_of(frame.columns[c].type));
  out += layout.linesep;
  for (Index r = 0; r < std::min(frame.rows(), layout.rows); ++r) {
    for (Index c = 0; c < cols; ++c) {
      if (c > 0) out += layout.sep;
      append_cell(out, frame.columns[c].type, frame.columns[c].cells[r], layout.decimal);
    }
    out += layout.linesep;
  }
  return out;
}

}  // namespace hoplop
