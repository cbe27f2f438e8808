#include "runtime/frame/convert.hpp"

#include <charconv>
#include <cmath>

#include "runtime/base/error.hpp"
#include "runtime/io/ascii.hpp"
#include "runtime/io/numbers.hpp"
#include "runtime/io/unicode.hpp"

namespace hoplop {
namespace {

// The double that is spelled with the same digits as the float.
double with_same_digits(float x) {
  if (!std::isfinite(x)) return x;
  // No two decimals of six digits share a float, and most data has no more.
  for (const double scale : {1e2, 1e4, 1e6}) {
    if (std::abs(x) * scale >= 1e6) break;
    const double decimal = std::rint(std::abs(x) * scale) / scale;
    if (static_cast<float>(decimal) == std::abs(x)) return std::copysign(decimal, x);
  }
  char digits[max_double_chars];
  const char* end = std::to_chars(digits, digits + sizeof digits, x, std::chars_format::scientific).ptr;
  return *parse_number({digits, end});
}

std::optional<FrameCell> integer_cell(ColumnType type, std::int64_t x) {
  if (type == ColumnType::Boolean && x != 0 && x != 1) return std::nullopt;
  if (type == ColumnType::Int32 && x != static_cast<std::int32_t>(x)) return std::nullopt;
  return FrameCell::of_integer(x);
}

bool is_whole(double x) { return x == std::trunc(x) && x >= -0x1p63 && x < 0x1p63; }

std::optional<FrameCell> number_cell(ColumnType type, double x) {
  if (holds_reals(type)) return FrameCell::of_real(type == ColumnType::Fp32 ? static_cast<float>(x) : x);
  if (std::isnan(x)) return FrameCell::missing();
  return is_whole(x) ? integer_cell(type, static_cast<std::int64_t>(x)) : std::nullopt;
}

bool is_one_character(std::string_view text) { return utf16_length(text) == 1; }

std::optional<FrameCell> convert_number(ColumnType from, FrameCell cell, ColumnType to) {
  const double x = stored_number(from, cell);
  if (holds_reals(to) || std::isnan(x)) return number_cell(to, x);
  if (to == ColumnType::Boolean) return FrameCell::of_integer(x != 0);
  return holds_integers(from) ? integer_cell(to, cell.integer()) : number_cell(to, std::trunc(x));
}

}  // namespace

std::string_view CellSpeller::spell_number(ColumnType type, FrameCell cell) {
  if (type == ColumnType::Boolean) return cell.integer() != 0 ? "true" : "false";
  if (holds_integers(type)) return {digits_, std::to_chars(digits_, digits_ + sizeof digits_, cell.integer()).ptr};
  const double x = type == ColumnType::Fp32 ? with_same_digits(static_cast<float>(cell.real())) : cell.real();
  return {digits_, write_double(digits_, x)};
}

std::optional<bool> parse_boolean(std::string_view text) {
  if (equals_ignoring_case(text, "true") || equals_ignoring_case(text, "t")) return true;
  if (equals_ignoring_case(text, "false") || equals_ignoring_case(text, "f")) return false;
  return std::nullopt;
}

std::optional<double> text_as_number(std::string_view text) {
  text = trimmed(text);
  if (text.empty()) return not_a_number;
  if (const auto number = parse_number(text)) return number;
  if (const auto truth = parse_boolean(text)) return *truth;
  return std::nullopt;
}

std::optional<double> number_in_text(const FrameCell& cell) {
  if (!cell.is_in_arena()) {
    char padded[80];
    const std::uint64_t characters = cell.is_missing() ? 0 : cell.bits() >> 8;
    std::memcpy(padded, &characters, sizeof characters);
    std::memset(padded + sizeof characters, 0, 16);
    double x = 0;
    if (scan_number(padded, x) == padded + cell.text().size()) return x;
  }
  return text_as_number(cell.text());
}

void fail_as_no_number(const Frame& frame, Index row, Index col, Index first_row, std::string_view advice) {
  const bool may_be_name = first_row + row == 0 && frame.names.empty() && frame.rows() > 1;
  throw Error("{} in row {} of column {}{} is not a number{}", in_quotes(frame.columns[col].cells[row].text()),
              first_row + row + 1, col + 1, frame.names.empty() ? "" : fmt::format(" ({})", frame.names[col]),
              may_be_name ? ": if that row holds the names of the columns, read the file with header=TRUE" : advice);
}

std::optional<FrameCell> parse_cell(ColumnType type, std::string_view text, TextArena& arena) {
  if (type == ColumnType::Character && !is_one_character(text)) return std::nullopt;
  if (holds_text(type)) return arena.put(text);
  if (holds_integers(type))
    if (const auto integer = parse_integer(text)) return integer_cell(type, *integer);
  const auto number = text_as_number(text);
  return number ? number_cell(type, *number) : std::nullopt;
}

FrameCell convert_cell(ColumnType from, const FrameCell& cell, ColumnType to, TextArena& arena) {
  if (cell.is_missing()) return cell;
  CellSpeller spell;
  if (from != to && to != ColumnType::String && holds_text(from) && cell.text().empty()) return FrameCell::missing();
  auto converted =
      holds_text(from) || holds_text(to) ? parse_cell(to, spell(from, cell), arena) : convert_number(from, cell, to);
  if (const auto x = !converted && holds_text(from) && !holds_text(to) ? number_in_text(cell) : std::nullopt)
    converted = convert_number(ColumnType::Fp64, FrameCell::of_real(*x), to);
  if (!converted) throw Error("a column of type {} cannot hold {}", name_of(to), in_quotes(spell(from, cell)));
  return *converted;
}

Value cell_as_scalar(ColumnType type, const FrameCell& cell) {
  if (cell.is_missing()) return holds_text(type) ? Value("null") : Value(not_a_number);
  if (holds_text(type)) return std::string(cell.text());
  if (holds_reals(type)) return cell.real();
  return type == ColumnType::Boolean ? Value(cell.integer() != 0) : Value(cell.integer());
}

bool holds_exactly(ColumnType type, double x) {
  if (type == ColumnType::Fp32) return std::isnan(x) || with_same_digits(static_cast<float>(x)) == x;
  if (type == ColumnType::Boolean) return x == 0 || x == 1;
  if (type == ColumnType::Int32) return x >= INT32_MIN && x <= INT32_MAX && x == static_cast<std::int32_t>(x);
  return type != ColumnType::Int64 || is_whole(x);
}

FrameColumn scalar_as_column(const Value& scalar) {
  constexpr ColumnType types[] = {ColumnType::Boolean, ColumnType::Int64, ColumnType::Fp64, ColumnType::String};
  FrameColumn column(types[static_cast<int>(scalar.kind()) - static_cast<int>(Kind::Bool)], 1);
  column.cells[0] = scalar.is_string()              ? column.mutable_arena().put(scalar.text())
                    : scalar.kind() == Kind::Double ? FrameCell::of_real(scalar.real())
                                                    : FrameCell::of_integer(scalar.integer());
  return column;
}

}  // namespace hoplop
