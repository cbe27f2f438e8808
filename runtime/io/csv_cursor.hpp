#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/io/lines.hpp"

namespace hoplop::io {

// A frame's column notes stand in two lines after the header, which start with these.
constexpr std::string_view replacements_marker = "#Meta·MV";
constexpr std::string_view distinct_counts_marker = "#Meta·ND";

// Walks through the records of some CSV text, field by field, as RFC 4180 has them.
class CsvCursor {
 public:
  CsvCursor(const LoadedText& text, std::string_view sep) : text_(text), sep_(sep), at_(text.begin()) {}

  const char* position() const { return at_; }
  bool at_end() const { return at_ >= text_.end(); }
  // Whether the last field was followed by a separator.
  bool record_goes_on() const { return record_goes_on_; }

  // At the start of a record.
  bool at_blank_line() const { return is_line_end(*after_padding(at_)); }
  void skip_blank_lines() {
    while (!at_end() && at_blank_line()) at_ = after_line_end(after_padding(at_));
  }

  // Without outer blanks and quotation marks. The view lasts until the next call. `column` is for messages.
  std::string_view field(Index column) {
    const char* begin = field_start_ = after_padding(at_);
    if (*begin == '"') return quoted_field(column);
    const char* end = begin;
    while (!is_line_end(*end) && !at_separator(end)) ++end;
    end_field(end);
    while (end > begin && is_blank(end[-1])) --end;
    return {begin, end};
  }
  // The first `most` fields of the next record.
  std::vector<std::string> record(std::size_t most = SIZE_MAX);
  // Passes the rest of a record of which `fields` were read, and returns how many it has.
  Index finish_record(Index fields);

  // Goes on after a field that ends at a separator or a line end.
  void end_field(const char* end) {
    record_goes_on_ = !is_line_end(*end);
    at_ = record_goes_on_ ? end + sep_.size() : after_line_end(end);
  }

  // Names the line of the last field.
  [[noreturn]] void fail(Index column, std::string_view message) const { text_.fail(field_start_, column, message); }

 private:
  bool at_separator(const char* at) const {
    return *at == sep_[0] && (sep_.size() == 1 || std::string_view(at, sep_.size()) == sep_);
  }
  const char* after_padding(const char* at) const {
    while (is_blank(*at) && !at_separator(at)) ++at;
    return at;
  }
  std::string_view quoted_field(Index column);

  const LoadedText& text_;
  std::string_view sep_;
  const char* at_;
  const char* field_start_ = at_;
  bool record_goes_on_ = false;
  std::string unescaped_;
};

// The records that start in some whole lines, found without splitting them into fields.
struct RecordCount {
  Index filled = 0;
  Index blank = 0;
  Index blank_at_end = 0;
  bool ends_in_quotes = false;
};
RecordCount count_records(const LoadedText& text, std::string_view sep, bool starts_in_quotes);

// A field as a number, in a file whose decimal mark is a comma or else a point.
std::optional<double> parse_csv_number(std::string_view field, bool decimal_comma);

}  // namespace hoplop::io
