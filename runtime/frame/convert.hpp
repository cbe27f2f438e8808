#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "runtime/frame/frame.hpp"
#include "runtime/text/number_text.hpp"

// How single cells change their type.
namespace hoplop {

// Spells cells, without allocating. A view lasts until the next call, and no longer than the cell.
class CellSpeller {
 public:
  // Empty for a missing cell.
  std::string_view operator()(ColumnType type, const FrameCell& cell) {
    return holds_text(type) || cell.is_missing() ? cell.text() : spell_number(type, cell);
  }
  std::string_view operator()(const FrameColumn& column, Index row) { return (*this)(column.type, column.cells[row]); }

 private:
  std::string_view spell_number(ColumnType type, FrameCell cell);

  char digits_[max_double_chars];
};

// "true", "false", "t" or "f", in any case.
std::optional<bool> parse_boolean(std::string_view text);

// A number or a boolean as as.matrix reads it; NaN if the text is empty. Empty for other text.
std::optional<double> text_as_number(std::string_view text);

std::optional<double> number_in_text(const FrameCell& cell);

// Of a cell in a column that holds no text; NaN if it is missing.
inline double stored_number(ColumnType type, FrameCell cell) {
  return cell.is_missing() ? not_a_number : holds_reals(type) ? cell.real() : static_cast<double>(cell.integer());
}

// The frame is the band of rows from `first_row` on.
[[noreturn]] void fail_as_no_number(const Frame& frame, Index row, Index col, Index first_row, std::string_view advice);

// As as.matrix reads the cell. Throws for a text that is not a number.
inline double number_at(const Frame& frame, Index row, Index col, Index first_row, std::string_view advice = "") {
  const FrameColumn& column = frame.columns[col];
  if (!holds_text(column.type)) return stored_number(column.type, column.cells[row]);
  const auto x = number_in_text(column.cells[row]);
  if (!x) fail_as_no_number(frame, row, col, first_row, advice);
  return *x;
}

// The cell of this type that a text stands for exactly: "1.5" is no integer. Empty if there is none.
std::optional<FrameCell> parse_cell(ColumnType type, std::string_view text, TextArena& arena);

// Converts as an assignment does, which cuts a fraction off. Throws if the type cannot hold the value.
FrameCell convert_cell(ColumnType from, const FrameCell& cell, ColumnType to, TextArena& arena);

// A scalar of the kind that suits the type. A missing cell is the text "null", or NaN in a column of numbers.
Value cell_as_scalar(ColumnType type, const FrameCell& cell);

// One cell of type INT64, FP64, BOOLEAN or STRING.
FrameColumn scalar_as_column(const Value& scalar);

// Whether a numeric type has a value that is spelled with the same digits as `x`.
bool holds_exactly(ColumnType type, double x);

}  // namespace hoplop
