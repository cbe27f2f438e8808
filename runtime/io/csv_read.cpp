#include <algorithm>

#include "runtime/frame/convert.hpp"
#include "runtime/io/assemble.hpp"
#include "runtime/io/csv_cursor.hpp"
#include "runtime/io/csv_layout.hpp"
#include "runtime/io/in_order.hpp"
#include "runtime/io/numbers.hpp"

namespace hoplop::io {
namespace {

// Parses the rows of one piece.
class PieceParser {
 public:
  PieceParser(const Source& source, const CsvLayout& layout, Index piece)
      : options_(source.options),
        layout_(layout),
        text_(source.files[layout.pieces[piece].file], layout.pieces[piece].bytes),
        cursor_(text_, layout.dialect.sep),
        rows_(layout.piece_rows[piece]) {}

  void check_widths() {
    for_each_row([&](Index /*row*/) {
      for (Index c = 0; c < layout_.cols; ++c) field(c);
    });
  }

  void read_numbers(double* cells) {
    const Index cols = layout_.cols;
    const bool quick = numbers_are_plain();
    for_each_row([&](Index /*row*/) {
      for (Index c = 0; c < cols; ++c) {
        if (quick && (c = read_plain_numbers(cells, c)) == cols) break;
        cells[c] = number(c);
      }
      cells += cols;
    });
    if (rows_.size() > 0 && layout_.first_row + rows_.end == layout_.all_rows) refuse_leftover_row();
  }

  void read_cells(std::span<FrameColumn> columns, TextArena& arena) {
    text_.require_utf8();
    for_each_row([&](Index row) {
      for (Index c = 0; c < layout_.cols; ++c) columns[c].cells[row] = cell(c, columns[c].type, arena);
    });
  }

 private:
  template <class ReadRow>
  void for_each_row(const ReadRow& read_row) {
    for (Index row = rows_.begin; row < rows_.end; ++row) {
      if (layout_.cols > 1) cursor_.skip_blank_lines();
      if (cursor_.at_end()) text_.fail(text_.end(), 0, "the records cannot be told apart: check the quotation marks");
      record_start_ = cursor_.position();
      read_row(row);
    }
    cursor_.skip_blank_lines();
    if (!cursor_.at_end() && layout_.cols > 0)
      text_.fail(cursor_.position(), 0, "the records cannot be told apart: check the quotation marks");
  }

  std::string_view field(Index c) {
    const std::string_view text = cursor_.field(c + 1);
    if (cursor_.record_goes_on() != (c + 1 < layout_.cols)) fail_width(c + 1);
    return text;
  }

  [[noreturn]] void fail_width(Index fields) {
    fields = cursor_.finish_record(fields);
    text_.fail(
        record_start_, 0,
        fmt::format("there {} {} field{} here, but {} in the first line (with sep={})", fields == 1 ? "is" : "are",
                    fields, fields == 1 ? "" : "s", layout_.cols, in_quotes(layout_.dialect.sep)));
  }

  // Such a line would be a row of zeros, so someone must have said that it is meant.
  void refuse_leftover_row() const {
    if (options_.rows || options_.fill || options_.fill_value || means_missing("") || layout_.cols < 2) return;
    const std::string_view line(record_start_, text_.end());
    if (line.find_first_not_of(layout_.dialect.sep + " \t\r\n") != std::string_view::npos) return;
    text_.fail(record_start_, 0,
               "the last line has only separators, as spreadsheets leave them behind: delete such lines, or give "
               "fill=TRUE to read them as zeros");
  }

  bool means_missing(std::string_view text) const {
    return options_.na_strings && std::ranges::find(*options_.na_strings, text) != options_.na_strings->end();
  }

  double fill_value(Index c) const {
    if (!layout_.dialect.allows_empty_fields)
      cursor_.fail(c + 1,
                   options_.fill ? "the field is empty, and fill=FALSE" : "the field is empty: give sep= if it may be");
    return options_.fill_value.value_or(0);
  }

  // Whether a field that looks like a number is one.
  bool numbers_are_plain() const {
    const std::string& sep = layout_.dialect.sep;
    const auto is_number = [](const std::string& text) {
      return std::ranges::any_of(text, is_decimal_digit) && parse_number(text);
    };
    return sep.size() == 1 && sep.find_first_of("0123456789.+-eE") == std::string::npos &&
           !layout_.dialect.decimal_comma &&
           !(options_.na_strings && std::ranges::any_of(*options_.na_strings, is_number));
  }

  // Reads from column c on as long as there is nothing unusual, and returns the column at which it stopped.
  Index read_plain_numbers(double* row, Index c) {
    const char sep = layout_.dialect.sep[0];
    const Index last = layout_.cols - 1;
    const char* at = cursor_.position();
    const char* end = nullptr;
    for (; (end = scan_number(at, row[c])) && *end == sep && c < last; ++c) at = end + 1;
    const bool is_done = end && c == last && is_line_end(*end);
    if (is_done || at != cursor_.position()) cursor_.end_field(is_done ? end : at - 1);
    return c + is_done;
  }

  double number(Index c) {
    const std::string_view text = field(c);
    if (means_missing(text)) return not_a_number;
    if (text.empty()) return fill_value(c);
    if (const auto x = parse_csv_number(text, layout_.dialect.decimal_comma)) return *x;
    cursor_.fail(c + 1, not_a_number_message(text) + advice(text, R"(read it with data_type="frame")"));
  }

  FrameCell cell(Index c, ColumnType type, TextArena& arena) {
    const std::string_view text = field(c);
    if (means_missing(text)) return FrameCell::missing();
    if (text.empty()) {
      const double fill = fill_value(c);
      if (fill == 0 && holds_text(type)) return FrameCell::missing();
      return convert_cell(ColumnType::Fp64, FrameCell::of_real(fill), type, arena);
    }
    if (type == ColumnType::String) return arena.put(text);
    const bool respell = layout_.dialect.decimal_comma && !holds_text(type) && text.find_first_of(".,") != text.npos;
    const auto x = respell ? parse_csv_number(text, true) : std::nullopt;
    if (!respell || x)
      if (const auto parsed = parse_cell(type, x ? to_text(*x) : text, arena)) return *parsed;
    cursor_.fail(c + 1, fmt::format("{} does not fit the type {}{}", in_quotes(text), name_of(type),
                                    advice(text, "change the schema")));
  }

  std::string advice(std::string_view text, std::string_view for_text) const {
    if (parse_csv_number(text, !layout_.dialect.decimal_comma))
      return layout_.dialect.decimal_comma ? ", as other numbers here have a decimal comma"
                                           : R"(: if its comma is a decimal mark, give decimal=",")";
    if (text.find_first_of(";\t|") != std::string_view::npos)
      return fmt::format(": is sep={} right?", in_quotes(layout_.dialect.sep));
    if (layout_.first_row + rows_.begin == 0 && record_start_ == text_.begin() && !layout_.dialect.header)
      return ": if this line holds the names of the columns, give header=TRUE; if it is a title, delete it";
    return fmt::format(": if it means missing, list it in naStrings; if the file holds text, {}", for_text);
  }

  const FileOptions& options_;
  const CsvLayout& layout_;
  LoadedText text_;
  CsvCursor cursor_;
  Extent rows_;
  const char* record_start_ = nullptr;
};

// A long first line above many short ones must be refused before memory is taken for the rows that it promises.
CsvLayout find_plausible_layout(const Source& source) {
  CsvLayout layout = find_layout(source);
  const auto is_too_short = [&](Index i) {
    return layout.cols > 1 && layout.piece_rows[i].size() > layout.pieces[i].bytes.size() / (layout.cols - 1);
  };
  for (Index i = 0; i < std::ssize(layout.pieces); ++i)
    if (is_too_short(i)) parallel_each_in_order(i + 1, [&](Index p) { PieceParser(source, layout, p).check_widths(); });
  return layout;
}

}  // namespace

Band read_csv_matrix(const Source& source) {
  const CsvLayout layout = find_plausible_layout(source);
  Matrix x = assemble_rows(layout.piece_rows, layout.cols,
                           [&](Index piece, double* cells) { PieceParser(source, layout, piece).read_numbers(cells); });
  source.team.gather({});  // A fault in a line says more than the wrong count of rows that may follow from it.
  source.check_rows(layout.all_rows);
  return {std::move(x), layout.first_row, layout.all_rows};
}

Band read_csv_frame(const Source& source) {
  const CsvLayout layout = find_plausible_layout(source);
  Frame frame = Frame::uninitialized(layout.rows, source.column_types(layout.cols));
  frame.names = layout.names;
  for (std::size_t c = 0; c < layout.notes.size(); ++c) frame.columns[c].notes = layout.notes[c];
  std::vector<TextArena> arenas(layout.pieces.size());
  parallel_each_in_order(std::ssize(arenas),
                         [&](Index i) { PieceParser(source, layout, i).read_cells(frame.columns, arenas[i]); });
  frame.keep_texts(arenas);
  source.team.gather({});
  source.check_rows(layout.all_rows);
  return {std::move(frame), layout.first_row, layout.all_rows};
}

}  // namespace hoplop::io
