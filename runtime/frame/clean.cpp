#include "runtime/frame/clean.hpp"

#include <algorithm>
#include <cmath>
#include <compare>

#include "runtime/base/error.hpp"
#include "runtime/base/parallel.hpp"
#include "runtime/frame/cast.hpp"
#include "runtime/frame/convert.hpp"
#include "runtime/frame/rearrange.hpp"
#include "runtime/io/ascii.hpp"
#include "runtime/io/numbers.hpp"
#include "runtime/io/unicode.hpp"

namespace hoplop::kernels {
namespace {

constexpr std::string_view nullable_suffix = "·n";

std::partial_ordering order_of(const FrameColumn& left, const FrameColumn& right, Index r) {
  const FrameCell& a = left.cells[r];
  const FrameCell& b = right.cells[r];
  if (a.is_missing() || b.is_missing())
    return a.is_missing() && b.is_missing() ? std::partial_ordering::equivalent : std::partial_ordering::unordered;
  if (holds_text(left.type) || holds_text(right.type)) return CellSpeller()(left, r) <=> CellSpeller()(right, r);
  if (holds_integers(left.type) && holds_integers(right.type)) return a.integer() <=> b.integer();
  return stored_number(left.type, a) <=> stored_number(right.type, b);
}

bool holds(CellOp comparison, std::partial_ordering order) {
  switch (comparison) {
    case CellOp::Less:
      return std::is_lt(order);
    case CellOp::LessEqual:
      return std::is_lteq(order);
    case CellOp::Greater:
      return std::is_gt(order);
    case CellOp::GreaterEqual:
      return std::is_gteq(order);
    default:
      return std::is_eq(order) == (comparison == CellOp::Equal);
  }
}

// Digits, perhaps after a minus and before a point and zeros.
std::optional<std::int64_t> integer_in(std::string_view text) {
  const std::size_t point = text.find('.');
  if (text.starts_with('+') || (point != text.npos && text.find_first_not_of('0', point + 1) != text.npos))
    return std::nullopt;
  return parse_integer(text.substr(0, point));
}

bool looks_boolean(std::string_view text) {
  return text == "0" || text == "1" || text == "0.0" || text == "1.0" || parse_boolean(text);
}

bool looks_like_float(std::string_view text, double x) {
  if (!std::isfinite(x)) return !is_decimal_digit(text.back());
  const std::size_t length = text.size() - text.starts_with('-');
  const bool is_short = length <= 7 || (length <= 12 && std::abs(x) >= 1e-5 && std::abs(x) < 1e4);
  return is_short && holds_exactly(ColumnType::Fp32, x);
}

// The first type from `least` on that the text fits.
ColumnType type_of_text(std::string_view text, ColumnType least) {
  using enum ColumnType;
  if (least <= Fp64 && looks_boolean(text)) return least;
  if (const auto integer = least <= Int64 ? integer_in(text) : std::nullopt)
    return least <= Int32 && *integer == static_cast<std::int32_t>(*integer) ? Int32 : Int64;
  if (const auto x = least <= Fp64 && text.size() <= 30 ? parse_double(text) : std::nullopt)
    return least <= Fp32 && looks_like_float(text, *x) ? Fp32 : Fp64;
  if (least <= Character && utf16_length(text) == 1) return Character;
  if (text.size() < 4 || text.size() > 16 || text.find_first_not_of("0123456789abcdef") != text.npos) return String;
  return least <= Hash32 && text.size() <= 8 ? Hash32 : Hash64;
}

ColumnType type_of_texts(const FrameColumn& column) {
  std::optional<ColumnType> so_far;
  for (const FrameCell& cell : column.cells) {
    if (cell.text().empty()) continue;
    const ColumnType type = type_of_text(cell.text(), so_far.value_or(ColumnType::Boolean));
    if (type == ColumnType::String || (so_far && (type == ColumnType::Character) != (so_far == ColumnType::Character)))
      return ColumnType::String;
    so_far = type;
  }
  // Integers that came before the first fraction must fit a float too.
  const auto fits_float = [](const FrameCell& cell) { return holds_exactly(ColumnType::Fp32, *number_in_text(cell)); };
  if (so_far == ColumnType::Fp32 && !std::ranges::all_of(column.cells, fits_float)) return ColumnType::Fp64;
  return so_far.value_or(ColumnType::String);
}

ColumnType type_of_numbers(const FrameColumn& column) {
  if (column.inferred && column.type == ColumnType::Fp32) return column.type;
  FrameColumn numbers = converted(column, ColumnType::Fp64);
  infer_type(numbers, ColumnType::Boolean);
  return std::min(numbers.type, column.type);
}

struct NamedType {
  ColumnType type;
  bool is_nullable;
};

std::vector<NamedType> read_schema(const Frame& frame, const Frame& schema) {
  if (schema.rows() != 1 || schema.cols() != frame.cols())
    throw Error("the schema of a {} frame must be 1 x {}, but it is {}", frame.shape(), frame.cols(), schema.shape());
  std::vector<NamedType> types;
  CellSpeller spell;
  for (const FrameColumn& column : schema.columns) {
    std::string_view name = spell(column, 0);
    const bool is_nullable = name.ends_with(nullable_suffix);
    if (is_nullable) name.remove_suffix(nullable_suffix.size());
    types.push_back({column_type_named(trimmed(name)), is_nullable});
  }
  return types;
}

template <class IsInvalid>
void drop_cells(FrameColumn& column, const IsInvalid& is_invalid) {
  CellSpeller spell;
  for (FrameCell& cell : std::span(column.mutable_cells(), column.cells.size()))
    if (!cell.is_missing() && is_invalid(spell(column.type, cell))) cell = FrameCell::missing();
}

bool looks_like(ColumnType type, std::string_view text) {
  if (holds_text(type)) return true;
  if (type == ColumnType::Boolean) return looks_boolean(text);
  return holds_integers(type) ? integer_in(text).has_value() : parse_double(text).has_value();
}

// Whether a pattern is of the same kind as the type.
bool suits(std::string_view pattern, ColumnType type) {
  if (type == ColumnType::Boolean) return parse_boolean(pattern).has_value();
  return holds_integers(type) ? parse_integer(pattern).has_value() : !parse_integer(pattern) && parse_double(pattern);
}

void replace_in(FrameColumn& column, std::string_view pattern, const FrameColumn& replacement) {
  const auto wanted = text_as_number(pattern);
  CellSpeller spell;
  if (!holds_text(column.type)) {
    const bool takes_part = column.inferred ? wanted && !pattern.empty() : suits(pattern, column.type);
    if (!takes_part || !text_as_number(spell(replacement, 0))) return;
  }
  const auto integer = parse_integer(pattern);
  const auto matches = [&](const FrameCell& cell) {
    if (holds_text(column.type)) return cell.text() == pattern;
    if (holds_integers(column.type) && integer) return cell.integer() == *integer;
    const double x = stored_number(column.type, cell);
    if (column.type == ColumnType::Fp32 && !column.inferred && x == static_cast<float>(*wanted)) return true;
    return x == *wanted || (std::isnan(x) && std::isnan(*wanted));
  };
  std::vector<Index> rows;
  for (Index r = 0; r < column.cells.size(); ++r)
    if (!column.cells[r].is_missing() && matches(column.cells[r])) rows.push_back(r);
  if (rows.empty()) return;
  assign(column, rows[0], replacement);
  for (const Index r : rows) column.cells[r] = column.cells[rows[0]];
}

bool is_occupied(ColumnType type, const FrameCell& cell) {
  if (cell.is_missing()) return false;
  return holds_text(type) ? !cell.text().empty() && cell.text() != "0" : stored_number(type, cell) != 0;
}

}  // namespace

Frame compare(CellOp comparison, const Frame& left, const Frame& right) {
  if (left.rows() != right.rows() || left.cols() != right.cols())
    throw Error("{} needs frames of one shape, but they are {} and {}", info(comparison).spelling, left.shape(),
                right.shape());
  Frame result = Frame::uninitialized(left.rows(), std::vector(left.cols(), ColumnType::Boolean));
  parallel_for(left.rows(), grain_for(4 * left.cols()), [&](Extent part) {
    for (Index c = 0; c < left.cols(); ++c)
      for (Index r = part.begin; r < part.end; ++r)
        result.columns[c].cells[r] =
            FrameCell::of_integer(holds(comparison, order_of(left.columns[c], right.columns[c], r)));
  });
  return result;
}

Frame replace(Frame frame, const Value& pattern, const Value& replacement) {
  const std::string pattern_text(CellSpeller()(scalar_as_column(pattern), 0));
  const FrameColumn value = scalar_as_column(replacement);
  for_each_column(frame, [&](Index c) { replace_in(frame.columns[c], pattern_text, value); });
  return frame;
}

std::vector<Index> occupied_rows(const Frame& frame) {
  std::vector<Index> rows;
  for (Index r = 0; r < frame.rows(); ++r)
    if (std::ranges::any_of(frame.columns,
                            [&](const FrameColumn& column) { return is_occupied(column.type, column.cells[r]); }))
      rows.push_back(r);
  return rows;
}

std::vector<Index> occupied_columns(const Frame& frame) {
  std::vector<Index> columns;
  for (Index c = 0; c < frame.cols(); ++c)
    if (std::ranges::any_of(frame.columns[c].cells,
                            [&](const FrameCell& cell) { return is_occupied(frame.columns[c].type, cell); }))
      columns.push_back(c);
  return columns;
}

Frame drop_invalid_length(Frame frame, const Matrix& limits) {
  if (limits.rows() != 1 || limits.cols() != frame.cols())
    throw Error("the lengths for a {} frame must be 1 x {}, but they are {}", frame.shape(), frame.cols(),
                limits.shape());
  for_each_column(frame, [&](Index c) {
    if (const double limit = limits.at(0, c); limit >= 0)
      drop_cells(frame.columns[c],
                 [&](std::string_view text) { return static_cast<double>(utf16_length(text)) > limit; });
  });
  return frame;
}

Frame drop_invalid_type(Frame frame, const Frame& schema) {
  const std::vector<NamedType> types = read_schema(frame, schema);
  for_each_column(frame, [&](Index c) {
    const ColumnType type = types[c].type;
    if (holds_text(type)) return;
    drop_cells(frame.columns[c], [&](std::string_view text) { return !looks_like(type, text); });
  });
  return frame;
}

Frame swap_misplaced(Frame frame, const Frame& schema) {
  const std::vector<NamedType> types = read_schema(frame, schema);
  std::vector<Index> texts;
  for (Index c = 0; c < frame.cols(); ++c)
    if (frame.columns[c].type == ColumnType::String) texts.push_back(c);
  for (Index r = 0; r < frame.rows(); ++r) {
    const auto text = [&](Index c) { return frame.columns[c].cells[r].text(); };
    const auto put = [&](Index c, const std::string& value) {
      frame.columns[c].mutable_cells()[r] = frame.columns[c].mutable_arena().put(value);
    };
    for (const Index c : texts) {
      if (text(c).empty() || looks_like(types[c].type, text(c))) continue;
      const auto partner = std::ranges::find_if(texts, [&](Index other) {
        return !text(other).empty() && looks_like(types[c].type, text(other)) && looks_like(types[other].type, text(c));
      });
      if (partner == texts.end()) continue;
      const std::string misplaced(text(c));
      put(c, std::string(text(*partner)));
      put(*partner, misplaced);
    }
  }
  return frame;
}

Frame detect_schema(const Frame& frame) {
  std::vector<std::string> names(frame.cols());
  for_each_column(frame, [&](Index c) {
    const FrameColumn& column = frame.columns[c];
    const ColumnType type = holds_text(column.type) ? type_of_texts(column) : type_of_numbers(column);
    const auto is_null = [&](const FrameCell& cell) {
      return cell.is_missing() || (holds_text(column.type) && cell.text().empty());
    };
    names[c] = name_of(type);
    if (type != ColumnType::String && std::ranges::any_of(column.cells, is_null)) names[c] += nullable_suffix;
  });
  return text_row(names);
}

Frame apply_schema(Frame frame, const Frame& schema) {
  const std::vector<NamedType> types = read_schema(frame, schema);
  for_each_column(frame, [&](Index c) {
    const FrameColumn& column = frame.columns[c];
    const ColumnType type = types[c].type;
    FrameColumn result(type, frame.rows());
    result.notes = column.notes;
    TextArena& arena = result.mutable_arena();
    CellSpeller spell;
    for (Index r = 0; r < frame.rows(); ++r) {
      const FrameCell& cell = column.cells[r];
      const bool parses = holds_text(column.type) && !cell.text().empty();
      const auto value = parses ? parse_cell(type, cell.text(), arena) : convert_cell(column.type, cell, type, arena);
      if (!value)
        throw Error("{} in row {} of column {} does not fit the type {}", in_quotes(spell(column, r)), r + 1, c + 1,
                    name_of(type));
      result.cells[r] =
          value->is_missing() && !types[c].is_nullable && !holds_text(type) ? FrameCell::of_integer(0) : *value;
    }
    frame.columns[c] = std::move(result);
  });
  return frame;
}

}  // namespace hoplop::kernels
