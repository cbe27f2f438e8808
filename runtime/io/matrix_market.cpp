#include <algorithm>
#include <numeric>

#include "runtime/io/cell_lines.hpp"
#include "runtime/io/in_order.hpp"

namespace hoplop::io {
namespace {

struct Header {
  bool is_array = false;
  bool is_pattern = false;
  double mirror = 0;  // The factor for the cell across the diagonal, if an entry sets it.
  Index rows = 0;
  Index cols = 0;
  Index entries = 0;
  Index end = 0;  // The offset of the line after it.

  // The first row that an array lists in a column.
  Index top_of(Index col) const { return mirror == 0 ? 0 : col + (mirror < 0); }
};

void read_banner(const LoadedText& text, std::string_view line, Header& header) {
  const std::vector<std::string_view> words = words_of(line);
  const auto choose = [&](std::size_t i, std::initializer_list<std::string_view> choices) {
    const auto* found =
        std::ranges::find_if(choices, [&](auto choice) { return equals_ignoring_case(words[i], choice); });
    if (found == choices.end())
      text.fail(line.data(), static_cast<Index>(i + 1),
                fmt::format("Matrix Market files with {} cannot be read", in_quotes(words[i])));
    return *found;
  };
  if (words.size() != 5 || !equals_ignoring_case(words[0], "%%MatrixMarket"))
    text.fail(line.data(), 0, R"(the first line must be like "%%MatrixMarket matrix coordinate real general")");
  choose(1, {"matrix"});
  header.is_array = choose(2, {"coordinate", "array"}) == "array";
  header.is_pattern = choose(3, {"real", "double", "integer", "unsigned-integer", "pattern"}) == "pattern";
  const std::string_view symmetry = choose(4, {"general", "symmetric", "skew-symmetric"});
  header.mirror = symmetry == "general" ? 0 : symmetry == "symmetric" ? 1 : -1;
  if (header.is_array && header.is_pattern) text.fail(line.data(), 4, "an array cannot be a pattern");
}

void read_sizes(WordReader words, Index bytes, Header& header) {
  header.rows = words.integer();
  header.cols = words.integer();
  if (!header.is_array) header.entries = words.integer();
  words.require_end();
  try {
    check_dimensions(header.rows, header.cols);
  } catch (const Error& fault) {
    words.fail(0, fault.what());
  }
  if (header.mirror != 0 && header.rows != header.cols) words.fail(0, "a symmetric matrix must be square");
  const Index cells = header.rows * header.cols;
  if (header.is_array)
    header.entries = header.mirror == 0 ? cells : (cells + (header.mirror > 0 ? 1 : -1) * header.rows) / 2;
  if (header.entries < 0 || header.entries > bytes / 2)
    words.fail(
        0, fmt::format("a file of {} bytes cannot hold {} entries: it is cut short or damaged", bytes, header.entries));
}

Header read_header(const Source& source) {
  if (source.files.empty()) source.fail("the folder is empty");
  const InputFile& file = source.files[0];
  Index bytes = 0;
  for (const InputFile& part : source.files) bytes += part.size();
  Header header;
  bool has_banner = false;
  for (Index at = start_of_text(file); at < file.size() && header.end == 0;) {
    const LoadedText text(file, lines_starting_in(file, {at, at + 4096}));
    for_each_line(text, [&](std::string_view line) {
      if (!std::exchange(has_banner, true)) return read_banner(text, line, header);
      if (header.end > 0 || line.starts_with('%')) return;
      read_sizes({text, line}, bytes, header);
      header.end = text.offset_of(after_line_end(line.data() + line.size()));
    });
    at = text.bytes().end;
  }
  if (header.end == 0) file.fail("the line with the numbers of rows and columns is missing");
  return header;
}

void add_entry(const Header& header, Triple entry, ListedCells& cells) {
  cells.triples.push_back(entry);
  if (header.mirror != 0 && entry.row != entry.col)
    cells.triples.push_back({entry.col, entry.row, header.mirror * entry.value});
}

void parse_coordinates(const Header& header, const LoadedText& text, bool wants_values, ListedCells& cells) {
  for_each_line(text, [&](std::string_view line) {
    if (line.starts_with('%')) return;
    WordReader words(text, line);
    const Index row = words.integer();
    const Index col = words.integer();
    if (header.entries == 0 && row == 0 && col == 0) return;  // As SystemDS writes a matrix of zeros.
    words.require_inside(row, col, header.rows, header.cols);
    const double value = wants_values && !header.is_pattern ? words.number() : 1;
    if (wants_values) words.require_end();
    if (wants_values && header.mirror < 0 && row == col && value != 0)
      words.fail(3, "the diagonal of a skew-symmetric matrix must be 0");
    add_entry(header, {row - 1, col - 1, value}, cells);
    ++cells.lines;
  });
}

void check_entries(const Source& source, const Header& header, Index found) {
  if (found != header.entries)
    source.fail(fmt::format("it has {} entries, but its header says {}", found, header.entries));
}

// The cell with which each window of an array starts.
std::vector<Triple> find_array_starts(const Source& source, const Header& header, std::span<const Piece> windows) {
  const Extent share = source.team.share_of(std::ssize(windows));
  std::vector<Index> lines(share.size());
  parallel_each_in_order(share.size(), [&](Index i) {
    const Piece& window = windows[share.begin + i];
    const InputFile& file = source.files[window.file];
    for_each_line(LoadedText(file, lines_starting_in(file, window.bytes)),
                  [&](std::string_view line) { lines[i] += !line.starts_with('%'); });
  });
  lines = source.team.concatenate(std::move(lines));
  check_entries(source, header, std::accumulate(lines.begin(), lines.end(), Index{0}));
  std::vector<Triple> starts;
  Triple at{header.top_of(0), 0, 0};
  for (const Index count : lines) {
    starts.push_back(at);
    for (at.row += count; count > 0 && at.row > header.rows;) at.row += header.top_of(++at.col) - header.rows;
  }
  return starts;
}

void parse_array(const Header& header, const LoadedText& text, Triple at, ListedCells& cells) {
  for_each_line(text, [&](std::string_view line) {
    if (line.starts_with('%')) return;
    WordReader words(text, line);
    if (at.row >= header.rows) at.row = header.top_of(++at.col);
    words.require_inside(at.row + 1, at.col + 1, header.rows, header.cols);
    at.value = words.number();
    words.require_end();
    if (at.value != 0) add_entry(header, at, cells);
    ++at.row;
    ++cells.lines;
  });
}

}  // namespace

Band read_matrix_market(const Source& source) {
  const Header header = read_header(source);
  source.check_rows(header.rows);
  source.check_cols(header.cols);
  std::vector<Index> starts(source.files.size());
  starts[0] = header.end;
  const std::vector<Piece> windows = cut_into_windows(source.files, starts, source.team);
  const std::vector<Triple> array_starts =
      header.is_array ? find_array_starts(source, header, windows) : std::vector<Triple>();
  const auto parse = [&](Index window, const LoadedText& text, bool wants_values, ListedCells& cells) {
    if (header.is_array) return parse_array(header, text, array_starts[window], cells);
    parse_coordinates(header, text, wants_values, cells);
  };
  const double expected_cells = header.is_array ? 0 : static_cast<double>(header.entries);
  Index lines = 0;
  Band band = assemble_cells(source, {header.rows, header.cols, expected_cells, windows, parse}, lines);
  check_entries(source, header, lines);
  return band;
}

}  // namespace hoplop::io
