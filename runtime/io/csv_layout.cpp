#include "runtime/io/csv_layout.hpp"

#include <algorithm>

#include "runtime/io/csv_cursor.hpp"
#include "runtime/io/in_order.hpp"
#include "runtime/io/numbers.hpp"

namespace hoplop::io {
namespace {

constexpr Index head_bytes = Index{1} << 15;

// The first lines from `start` on: enough to hold the header, the notes and a row, if the file has them.
LoadedText load_head(const InputFile& file, Index start, std::string_view sep) {
  for (Index size = head_bytes;;) {
    LoadedText head(file, lines_starting_in(file, {start, start + size}));
    if (head.bytes().end == file.size()) return head;
    if (const RecordCount count = count_records(head, sep, false); count.filled - count.ends_in_quotes > 3) return head;
    size = 2 * head.bytes().size();
  }
}

// Excel's own way to name the separator is a first line such as "sep=;".
Index skip_separator_line(const InputFile& file, std::optional<std::string>& sep) {
  const Index start = start_of_text(file);
  const std::string line = file.text({start, start + 7});
  if (line.size() < 6 || !line.starts_with("sep=") || !is_line_end(line[5]) || is_line_end(line[4]) || line[4] == '"')
    return start;
  if (!sep) sep = line.substr(4, 1);
  return start + (after_line_end(&line[5]) - line.data());
}

bool at_marker(const CsvCursor& cursor, std::string_view marker) {
  return !cursor.at_end() && std::string_view(cursor.position(), marker.size()) == marker;
}

void read_notes(CsvCursor& cursor, std::vector<ColumnNotes>& notes) {
  if (!at_marker(cursor, replacements_marker)) return;
  const std::vector<std::string> replacements = cursor.record();
  const auto counts = at_marker(cursor, distinct_counts_marker) ? cursor.record() : std::vector<std::string>();
  if (counts.size() != replacements.size())
    cursor.fail(0, fmt::format("a line {} of the same length must follow the line {}", distinct_counts_marker,
                               replacements_marker));
  for (std::size_t c = 1; c < counts.size(); ++c) {
    const auto distinct = parse_integer(counts[c]);
    if (!distinct) cursor.fail(static_cast<Index>(c + 1), not_a_number_message(counts[c]));
    notes.push_back({*distinct, replacements[c] == "null" ? "" : replacements[c]});
  }
}

// Reads what precedes the rows, and returns where they start.
Index read_top(const Source& source, const InputFile& file, CsvLayout& layout) {
  Source stated{source.path, source.options, source.format_was_stated, {}, source.team};
  const Index start = skip_separator_line(file, stated.options.sep);
  const bool is_frame = source.options.data_type == DataType::Frame;
  const LoadedText sample(file, lines_starting_in(file, {start, start + head_bytes}));
  if (is_frame || std::find(sample.begin(), sample.end(), 0) != sample.end()) sample.require_utf8();
  layout.dialect = find_dialect(stated, sample);

  const LoadedText head = load_head(file, start, layout.dialect.sep);
  if (is_frame) head.require_utf8();
  CsvCursor cursor(head, layout.dialect.sep);
  if (layout.dialect.header) {
    cursor.skip_blank_lines();
    if (!cursor.at_end()) layout.names = cursor.record();
  }
  read_notes(cursor, layout.notes);
  const Index rows_start = head.offset_of(cursor.position());
  cursor.skip_blank_lines();
  layout.cols = std::ssize(layout.names);
  if (layout.names.empty() && !cursor.at_end()) {
    cursor.field(1);
    layout.cols = cursor.finish_record(1);
  }
  if (layout.cols == 0) layout.cols = source.options.cols.value_or(std::max<Index>(std::ssize(layout.notes), 1));
  if (!layout.notes.empty() && std::ssize(layout.notes) != layout.cols)
    file.fail(
        fmt::format("it has {} columns, but {} lines for {}", layout.cols, replacements_marker, layout.notes.size()));
  return rows_start;
}

// Spark repeats the header in every part.
Index after_repeated_header(const InputFile& file, const CsvLayout& layout) {
  const Index start = start_of_text(file);
  const LoadedText head = load_head(file, start, layout.dialect.sep);
  CsvCursor cursor(head, layout.dialect.sep);
  return !cursor.at_end() && cursor.record() == layout.names ? head.offset_of(cursor.position()) : start;
}

struct CountedPiece {
  Piece piece;
  RecordCount outside;  // If it starts outside quotation marks,
  RecordCount inside;   // and if not.
  int member = 0;
};

// Each member counts its share. Only if a line break is quoted does it matter how a piece starts.
std::vector<CountedPiece> count_pieces(const Source& source, std::span<const Index> starts, std::string_view sep) {
  const std::vector<Piece> windows = cut_into_windows(source.files, starts, source.team);
  const Extent share = source.team.share_of(std::ssize(windows));
  std::vector<CountedPiece> own(share.size());
  parallel_each_in_order(share.size(), [&](Index i) {
    const Piece& window = windows[share.begin + i];
    const InputFile& file = source.files[window.file];
    const LoadedText text(file, lines_starting_in(file, window.bytes));
    own[i] = {{window.file, text.bytes()}, count_records(text, sep, false), {}, source.team.rank()};
  });
  std::vector<CountedPiece> all = source.team.concatenate(own);
  if (std::ranges::none_of(all, [](const CountedPiece& counted) { return counted.outside.ends_in_quotes; })) return all;
  parallel_each_in_order(share.size(), [&](Index i) {
    own[i].inside = count_records(LoadedText(source.files[own[i].piece.file], own[i].piece.bytes), sep, true);
  });
  return source.team.concatenate(own);
}

// Joins each piece that starts within a record to the one before.
std::vector<CountedPiece> join_split_records(const std::vector<CountedPiece>& pieces) {
  std::vector<CountedPiece> joined;
  for (const CountedPiece& next : pieces) {
    if (next.piece.bytes.size() == 0) continue;
    if (joined.empty() || joined.back().piece.file != next.piece.file || !joined.back().outside.ends_in_quotes) {
      joined.push_back(next);
      continue;
    }
    RecordCount& count = joined.back().outside;
    joined.back().piece.bytes.end = next.piece.bytes.end;
    count = {count.filled + next.inside.filled, count.blank + next.inside.blank, next.inside.blank_at_end,
             next.inside.ends_in_quotes};
  }
  return joined;
}

// In a single column a blank line is an empty field, except at the end of a file, unless a stated size needs it.
std::vector<Index> rows_of_pieces(const std::vector<CountedPiece>& pieces, Index cols, std::optional<Index> stated) {
  std::vector<Index> rows;
  Index total = 0;
  for (const CountedPiece& counted : pieces)
    total += rows.emplace_back(counted.outside.filled + (cols <= 1 ? counted.outside.blank : 0));
  Index surplus = cols > 1 ? 0 : total - stated.value_or(0);
  bool at_file_end = true;
  for (Index i = std::ssize(pieces) - 1; i >= 0 && surplus > 0; --i) {
    at_file_end |= i + 1 < std::ssize(pieces) && pieces[i].piece.file != pieces[i + 1].piece.file;
    const Index dropped = at_file_end ? std::min(surplus, pieces[i].outside.blank_at_end) : 0;
    rows[i] -= dropped;
    surplus -= dropped;
    at_file_end &= pieces[i].outside.filled == 0;
  }
  return rows;
}

}  // namespace

CsvLayout find_layout(const Source& source) {
  CsvLayout layout{.dialect = {.sep = ","}, .cols = source.options.cols.value_or(0)};
  std::vector<Index> starts;
  bool is_first = true;
  for (const InputFile& file : source.files) {
    const bool may_repeat_header = layout.dialect.header && !source.options.rows && !is_first;
    starts.push_back(may_repeat_header ? after_repeated_header(file, layout) : start_of_text(file));
    if (file.size() > 0 && std::exchange(is_first, false)) starts.back() = read_top(source, file, layout);
  }
  source.check_cols(layout.cols);

  const std::vector<CountedPiece> pieces = join_split_records(count_pieces(source, starts, layout.dialect.sep));
  const std::vector<Index> rows = rows_of_pieces(pieces, layout.cols, source.options.rows);
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    layout.all_rows += rows[i];
    if (pieces[i].member < source.team.rank()) layout.first_row += rows[i];
    if (pieces[i].member != source.team.rank()) continue;
    layout.pieces.push_back(pieces[i].piece);
    layout.piece_rows.push_back({layout.rows, layout.rows + rows[i]});
    layout.rows += rows[i];
  }
  if (layout.all_rows == 0 && layout.names.empty() && !source.options.rows)
    source.fail("the file has only blank lines");
  return layout;
}

}  // namespace hoplop::io
