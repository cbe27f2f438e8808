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

// As as.matrix reads the cell. Throws for a text that is not a number.
double number_in_text(const FrameCell& cell);
inline double cell_as_number(ColumnType type, const FrameCell& cell) {
  if (cell.is_missing()) return not_a_number;
  if (holds_text(type)) return number_in_text(cell);
  return holds_reals(type) ? cell.real() : static_cast<double>(cell.integer());
}

// The cell of this type that a text stands for exactly: "1.5" is no integer. Empty if there is none.
std::optional<FrameCell> parse_cell(ColumnType type, std::string_view text, TextArena& arena);

// Converts as an assignment does, which cuts a fraction off. Throws if the type cannot hold the value.
FrameCell convert_cell(ColumnType from, const FrameCell& cell, ColumnType to, TextArena& arena);

// A scalar of the kind that suits the type. A missing cell is the text "null", or NaN in a column of numbers.
Value cell_as_scalar(ColumnType type, const FrameCell& cell);

// The first numeric type that holds `x`.
ColumnType narrowest_type_for(double x);

}  // namespace hoplop
