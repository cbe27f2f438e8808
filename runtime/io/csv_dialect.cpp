#include "runtime/io/csv_dialect.hpp"

#include <algorithm>
#include <map>

#include "runtime/frame/convert.hpp"
#include "runtime/io/csv_cursor.hpp"
#include "runtime/io/formats.hpp"
#include "runtime/io/numbers.hpp"

namespace hoplop::io {
namespace {

using Record = std::vector<std::string>;

// The first records as one separator would split them.
struct Sample {
  Sample(const LoadedText& head, std::string_view separator) : sep(separator) {
    constexpr std::size_t most_records = 100, most_fields = 10000;
    std::map<std::size_t, int> widths;
    try {
      CsvCursor cursor(head, sep);
      while (cursor.skip_blank_lines(), !cursor.at_end() && records.size() < most_records) {
        Record record = cursor.record(most_fields);
        if (record[0] == replacements_marker || record[0] == distinct_counts_marker) continue;
        ++widths[records.emplace_back(std::move(record)).size()];
      }
    } catch (const Error&) {
      // The wrong separator, or the head ends within a field. The records so far are all the evidence.
    }
    if (widths.empty()) return;
    const auto [usual, times] = *std::ranges::max_element(widths, {}, [](const auto& entry) { return entry.second; });
    width = static_cast<Index>(usual);
    if (width > 1 && 2 * times > std::ssize(records)) votes = times;
  }

  template <class Test>
  bool any_field(const Test& test, std::size_t first_record = 0) const {
    return std::any_of(records.begin() + std::min(first_record, records.size()), records.end(),
                       [&](const Record& record) { return std::ranges::any_of(record, test); });
  }

  std::string_view sep;
  std::vector<Record> records;
  Index width = 0;  // The usual number of fields.
  int votes = 0;    // The records of that width, if they are most and it is more than one.
};

bool is_number(std::string_view field) { return parse_number(field).has_value(); }
bool has_decimal_comma(std::string_view field) { return !is_number(field) && parse_csv_number(field, true); }
bool is_any_number(std::string_view field) { return is_number(field) || has_decimal_comma(field); }

// 1,234 may be a thousand and more.
bool surely_has_decimal_comma(std::string_view field) {
  if (!has_decimal_comma(field)) return false;
  if (field.starts_with('-') || field.starts_with('+')) field.remove_prefix(1);
  const std::size_t comma = field.find(',');
  return comma == 0 || comma > 3 || field[0] == '0' || field.size() - comma != 4;
}

bool commas_are_decimal(const Sample& sample) {
  return !sample.any_field(
      [](const std::string& field) { return field.find(',') != std::string::npos && !has_decimal_comma(field); });
}

// Both split the lines evenly.
bool beats_comma(const Source& source, const Sample& other, const Sample& comma) {
  const Record& last = comma.records.back();
  if (source.options.data_type == DataType::Matrix)
    return std::ranges::any_of(last, [&](const std::string& field) { return field.find(other.sep) != field.npos; });
  if (other.width > comma.width && other.records.size() > 1 && !commas_are_decimal(other))
    source.fail(fmt::format(R"(its fields may be separated by "," or by {}: give sep=)", in_quotes(other.sep)));
  return commas_are_decimal(other);
}

Sample find_separator(const Source& source, const LoadedText& head) {
  Sample comma(head, ",");
  if (comma.width == source.options.cols) return comma;
  std::optional<Sample> best;
  const std::string_view text(head.begin(), head.end());
  for (const std::string_view sep : {";", "\t", "|"})
    if (text.find(sep) != text.npos)
      if (Sample sample(head, sep); sample.votes > (best ? best->votes : 0)) best = std::move(sample);
  if (best && (best->votes > comma.votes || (best->votes == comma.votes && beats_comma(source, *best, comma))))
    return std::move(*best);
  if (comma.votes > 0 || source.options.data_type != DataType::Matrix) return comma;
  Sample blank(head, " ");  // As NumPy's savetxt writes.
  return blank.votes > 0 && !blank.any_field(&std::string::empty) ? blank : comma;
}

bool means_missing(std::string_view field, const FileOptions& options) {
  if (field.empty() || (options.na_strings && std::ranges::count(*options.na_strings, field) > 0)) return true;
  constexpr std::string_view usual[] = {"n/a", "#n/a", "null", "none", "na"};
  return std::ranges::any_of(usual, [&](std::string_view word) { return equals_ignoring_case(field, word); });
}

bool may_be_name(std::string_view field, const FileOptions& options) {
  if (means_missing(field, options) || is_number(field) || (field.size() > 1 && parse_boolean(field))) return false;
  const auto is_letter = [](char c) { return (to_lower(c) >= 'a' && to_lower(c) <= 'z') || (c & 0x80); };
  const auto first = std::ranges::find_if(field, [&](char c) { return is_letter(c) || is_decimal_digit(c); });
  const bool is_amount = (field[0] & 0x80) && is_decimal_digit(field.back()) && field.size() > 3 && field[0] == '\xe2';
  return first != field.end() && is_letter(*first) && !is_amount;  // U+2000 to U+2FFF has minus and currency signs.
}

bool holds_numbers(const Sample& sample, std::size_t column, std::size_t first_record = 1) {
  bool any = false;
  for (std::size_t r = first_record; r < sample.records.size(); ++r) {
    const Record& record = sample.records[r];
    if (column >= record.size() || record[column].empty()) continue;
    if (!is_any_number(record[column])) return false;
    any = true;
  }
  return any;
}

// A spreadsheet pads a title with empty fields.
bool looks_like_title(const Record& first) {
  return first.size() > 1 && !first[0].empty() && std::ranges::count(first, "") + 1 == std::ssize(first);
}

// A line of names above a column of numbers.
bool has_header(const Source& source, const Sample& sample) {
  const FileOptions& options = source.options;
  if (sample.records.size() < 2) return false;
  const Record& first = sample.records[0];
  if (looks_like_title(first)) return false;
  bool tops_numbers = false;
  for (std::size_t c = 0; c < first.size(); ++c) {
    if (first[c].empty()) continue;
    if (!may_be_name(first[c], options)) return false;
    const bool typed = options.schema && c < options.schema->size() && !holds_text((*options.schema)[c]);
    // A script that says format="csv" gets that line as a row of text from SystemDS, and may count on it.
    const bool is_open = !source.format_was_stated && holds_numbers(sample, c);
    tops_numbers |= options.data_type == DataType::Matrix || (typed && !parse_boolean(first[c])) || is_open;
  }
  return tops_numbers;
}

// Text columns would take a title, a second header or a line of units for data. Such a line has no number, and has
// text where the lines below have numbers.
void refuse_several_headers(const Source& source, const Sample& sample) {
  const auto has_number = [](const Record& record) { return std::ranges::any_of(record, is_any_number); };
  const std::size_t first_data = std::ranges::find_if(sample.records, has_number) - sample.records.begin();
  if (first_data == sample.records.size()) return;
  for (std::size_t r = 1; r < first_data; ++r)
    for (std::size_t c = 0; c < sample.records[r].size(); ++c)
      if (!means_missing(sample.records[r][c], source.options) && holds_numbers(sample, c, first_data))
        source.fail(fmt::format(
            "{} lines of text come before its numbers, and column {} has {} below the first of them: delete any title, "
            "second header or line of units, or if they are data give header=TRUE or FALSE",
            first_data, c + 1, in_quotes(sample.records[r][c])));
}

}  // namespace

CsvDialect find_dialect(const Source& source, const LoadedText& head) {
  const FileOptions& options = source.options;
  const Sample sample = options.sep ? Sample(head, *options.sep) : find_separator(source, head);
  CsvDialect dialect{.sep = std::string(sample.sep)};
  if (options.data_type == DataType::Frame && !options.header && !source.format_was_stated)
    refuse_several_headers(source, sample);
  dialect.header = options.header ? *options.header : has_header(source, sample);
  if (dialect.header && !options.cols && sample.width > 2 && looks_like_title(sample.records[0]))
    source.fail(fmt::format("its first line, {}, seems to be a title and not the header: delete it, or else give cols=",
                            in_quotes(sample.records[0][0])));
  const auto has_point = [](const std::string& field) { return field.find('.') != field.npos && is_number(field); };
  // A file whose size is stated was written by a program that uses points, whatever its texts hold.
  dialect.decimal_comma = options.decimal
                              ? options.decimal == ","
                              : !options.rows && sample.any_field(surely_has_decimal_comma, dialect.header) &&
                                    !sample.any_field(has_point, dialect.header);
  // Two blanks in a row are more likely alignment than an empty field.
  dialect.allows_empty_fields = options.fill.value_or(options.sep || sample.sep != " ");
  return dialect;
}

}  // namespace hoplop::io
