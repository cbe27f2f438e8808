#pragma once

#include <vector>

#include "runtime/frame/transform_spec.hpp"

// What is learned about a column, and its form in the metadata frame.
namespace hoplop::kernels {

constexpr std::string_view meta_separator = "·";

struct ColumnCodes {
  std::vector<FrameCell> texts;  // Text i has the code i + 1. Missing for a code that no text has.
  TextArena arena;
  std::vector<double> limits;  // Bin i runs from limit i to limit i + 1.
  std::string replacement;     // For missing cells; empty for none.
};

FrameColumn write_codes(const ColumnPlan& plan, const ColumnCodes& codes);
// Pads such columns to one length.
Frame metadata_frame(std::vector<FrameColumn> columns, std::vector<std::string> names);

// Throws unless column `c` of the metadata suits the plan.
ColumnCodes read_codes(const ColumnPlan& plan, const Frame& meta, Index c);

// The number of columns that the column becomes.
Index encoded_width(const ColumnPlan& plan, const ColumnCodes& codes);

}  // namespace hoplop::kernels
