#include "interpreter/prompt/display.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "runtime/frame/convert.hpp"
#include "runtime/text/characters.hpp"
#include "runtime/text/number_text.hpp"
#include "runtime/value/list.hpp"

namespace hoplop {
namespace {

constexpr Index most_rows_whole = 20;
constexpr Index rows_if_abridged = 6;
constexpr std::size_t longest_text = 40;
constexpr std::string_view gap = "  ";

using Column = std::vector<std::string>;

std::size_t width_of(std::string_view text) { return std::ranges::count_if(text, starts_character); }

std::string brief(std::string_view text) {
  for (std::size_t end = 0, characters = 0; end < text.size(); ++end)
    if (starts_character(text[end]) && ++characters > longest_text) return printable(text.substr(0, end)) + "...";
  return printable(text);
}

// Whole numbers keep all their digits, since they are often counts or keys.
std::string number_text(double x) {
  if (!std::isfinite(x)) return to_text(x);
  return x == std::trunc(x) && std::abs(x) < 1e15 ? fmt::format("{:.0f}", x + 0.0) : fmt::format("{:.6g}", x);
}

Column matrix_column(const Matrix& x, Index c) {
  Column column = {fmt::format("[,{}]", c + 1)};
  for (Index r = 0; r < x.rows(); ++r) column.push_back(number_text(x.at(r, c)));
  return column;
}

Column frame_column(const Frame& frame, Index c) {
  const FrameColumn& cells = frame.columns[c];
  Column column = {brief(frame.name(c)), std::string(name_of(cells.type))};
  for (Index r = 0; r < frame.rows(); ++r)
    column.push_back(cells.cells[r].is_missing() ? "null"
                     : holds_reals(cells.type)   ? number_text(cells.cells[r].real())
                                                 : brief(CellSpeller()(cells, r)));
  return column;
}

// Adds a right-aligned column, unless the lines would then be wider than `width`.
bool append_column(Column& lines, const Column& column, std::size_t width) {
  std::size_t widest = 0;
  for (const std::string& text : column) widest = std::max(widest, width_of(text));
  const std::string_view before = lines[0].empty() ? "" : gap;
  if (width_of(lines[0]) + before.size() + widest > width) return false;
  for (std::size_t i = 0; i < lines.size(); ++i)
    lines[i].append(before).append(widest - width_of(column[i]), ' ').append(column[i]);
  return true;
}

Index rows_to_show(Index rows) { return rows <= most_rows_whole ? rows : rows_if_abridged; }

std::string table_text(const Value& whole, Index all_rows, Index all_cols, TakeCorner take_corner) {
  if (all_rows == 0 || all_cols == 0) return "";
  const std::size_t width = terminal_width();
  const Index rows = rows_to_show(all_rows), most_cols = std::min(all_cols, static_cast<Index>(width / 6) + 1);
  Value corner = take_corner(whole, rows, most_cols);
  make_frame_local(corner);
  if (corner.is_matrix()) corner = corner.matrix().local();

  Column labels(corner.is_matrix() ? 1 : 2);
  for (Index r = 1; r <= rows; ++r) labels.push_back(fmt::format("[{},]", r));
  Column lines(labels.size());
  append_column(lines, labels, SIZE_MAX);
  Index cols = 0;
  for (; cols < most_cols; ++cols) {
    const Column column =
        corner.is_matrix() ? matrix_column(corner.matrix(), cols) : frame_column(corner.as<Frame>(), cols);
    if (!append_column(lines, column, cols == 0 ? SIZE_MAX : width)) break;
  }
  std::string text;
  for (const std::string& line : lines) text += line + "\n";
  return text + omitted(all_rows - rows, "row", "rows") + omitted(all_cols - cols, "column", "columns");
}

std::string list_text(const List& list) {
  const Index shown = rows_to_show(list.size());
  std::string text;
  for (Index i = 0; i < shown; ++i)
    text +=
        fmt::format("[{}] {}{}\n", i + 1, list.is_named() ? brief(list.names[i]) + ": " : "", summary(list.entries[i]));
  return text + omitted(list.size() - shown, "entry", "entries");
}

}  // namespace

std::string omitted(Index count, std::string_view one, std::string_view several) {
  return count > 0 ? fmt::format("... {} more {}\n", count, count == 1 ? one : several) : "";
}

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string summary(const Value& value) {
  if (value.is_string()) return fmt::format("\"{}\"", brief(value.text()));
  if (value.is_scalar()) return to_text(value);
  if (value.is_matrix()) return fmt::format("{} x {} matrix", value.matrix().rows(), value.matrix().cols());
  if (value.kind() == Kind::Frame) return value.as<Frame>().shape() + " frame";
  return fmt::format("list of {}", value.as<List>().size());
}

std::string display(const Value& value, TakeCorner take_corner) {
  if (value.is_scalar()) return to_text(value) + "\n";
  const std::string title = summary(value) + "\n";
  if (value.kind() == Kind::List) return title + list_text(value.as<List>());
  if (value.is_matrix()) return title + table_text(value, value.matrix().rows(), value.matrix().cols(), take_corner);
  return title + table_text(value, value.as<Frame>().rows(), value.as<Frame>().cols(), take_corner);
}

}  // namespace hoplop
