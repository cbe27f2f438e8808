#include "runtime/io/csv_cursor.hpp"

#include <algorithm>

#include "runtime/io/numbers.hpp"

namespace hoplop::io {
namespace {

// Elsewhere a quotation mark is an ordinary character, as in: 5" nails.
bool starts_field(const char* line, const char* mark, std::string_view sep) {
  std::string_view before(line, mark);
  for (; !before.empty() && !before.ends_with(sep); before.remove_suffix(1))
    if (!is_blank(before.back())) return false;
  return true;
}

}  // namespace

std::string_view CsvCursor::quoted_field(Index column) {
  const char* const begin = field_start_ + 1;
  const char* end = begin;
  unescaped_.clear();
  for (const char* run = begin;; run = end += 2) {
    end = std::find(end, text_.end(), '"');
    if (end == text_.end()) fail(column, "a quotation mark opens here and is never closed");
    if (end[1] != '"' && run == begin) break;
    unescaped_.append(run, end + (end[1] == '"'));
    if (end[1] != '"') break;
  }
  const char* next = after_padding(end + 1);
  if (!is_line_end(*next) && !at_separator(next))
    fail(column, fmt::format("text follows the closing quotation mark of {}: is sep={} right, and is each quotation "
                             "mark within a field doubled?",
                             in_quotes({begin, end}), in_quotes(sep_)));
  end_field(next);
  return unescaped_.empty() ? std::string_view(begin, end) : unescaped_;
}

std::vector<std::string> CsvCursor::record(std::size_t most) {
  std::vector<std::string> fields;
  do fields.emplace_back(field(std::ssize(fields) + 1));
  while (record_goes_on() && fields.size() < most);
  finish_record(std::ssize(fields));
  return fields;
}

Index CsvCursor::finish_record(Index fields) {
  while (record_goes_on()) field(++fields);
  return fields;
}

RecordCount count_records(const LoadedText& text, std::string_view sep, bool starts_in_quotes) {
  RecordCount count{.ends_in_quotes = starts_in_quotes};
  bool& in_quotes = count.ends_in_quotes;
  LineEndFinder line_ends(text);
  CharacterFinder marks(text, '"');
  for (const char* at = text.begin(); at < text.end();) {
    const char* const line = at;
    if (!in_quotes) {
      const char* filled = skip_blanks(line);
      const bool blank = is_line_end(*filled) && std::string_view(line, filled).find(sep) == std::string_view::npos;
      ++(blank ? count.blank : count.filled);
      count.blank_at_end = blank ? count.blank_at_end + 1 : 0;
    }
    for (const char* mark = marks.from(at); in_quotes || mark < line_ends.from(at); mark = marks.from(at)) {
      if (mark == text.end()) return count;
      const bool doubled = in_quotes && mark[1] == '"';
      if (!doubled) in_quotes = !in_quotes && starts_field(line, mark, sep);
      at = mark + 1 + doubled;
    }
    at = after_line_end(line_ends.from(at));
  }
  return count;
}

std::optional<double> parse_csv_number(std::string_view field, bool decimal_comma) {
  if (!decimal_comma) return parse_number(field);
  if (field.find('.') != std::string_view::npos) return std::nullopt;
  std::string respelled(field);
  std::ranges::replace(respelled, ',', '.');
  return parse_number(respelled);
}

}  // namespace hoplop::io
