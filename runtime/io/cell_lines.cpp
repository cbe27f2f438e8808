#include "runtime/io/cell_lines.hpp"

#include <cmath>

#include "runtime/frame/convert.hpp"
#include "runtime/io/assemble.hpp"
#include "runtime/io/in_order.hpp"

namespace hoplop::io {
namespace {

using TakeCells = FunctionRef<void(std::span<const Triple>)>;

// Passes on the cells of this member's band in the order of the file, and returns the number of lines it parsed.
Index visit_cells(const Source& source, const CellListing& listing, bool wants_values, TakeCells take) {
  const auto parse = [&](Index i, ListedCells& cells) {
    const InputFile& file = source.files[listing.windows[i].file];
    cells.triples.clear();
    cells.lines = 0;
    listing.parse(i, LoadedText(file, lines_starting_in(file, listing.windows[i].bytes)), wants_values, cells);
  };
  Team& team = source.team;
  const Index windows = std::ssize(listing.windows);
  Index lines = 0;
  if (team.is_alone()) {
    produce_and_consume<ListedCells>(windows, parse, [&](const ListedCells& cells) {
      lines += cells.lines;
      take(cells.triples);
    });
    return lines;
  }
  // The members take turns along the file, so that little is under way at a time, and it arrives in order.
  const Index per_round = team.sum(std::max(8, 2 * thread_count()));
  std::vector<Triple> received;
  for (Index first = 0; first < windows; first += per_round) {
    const Extent share = team.share_of(std::min(per_round, windows - first));
    std::vector<ListedCells> parsed(share.size());
    parallel_each_in_order(share.size(), [&](Index i) { parse(first + share.begin + i, parsed[i]); });
    std::vector<std::string> messages(team.size());
    for (const ListedCells& cells : parsed) {
      lines += cells.lines;
      for (const Triple& cell : cells.triples) append_item(messages[team.owner_of(cell.row, listing.rows)], cell);
    }
    for (const std::string& message : team.exchange(std::move(messages))) {
      received.clear();
      append_items(received, message);
      take(received);
    }
  }
  return lines;
}

// Judges by the length of some lines in the middle.
double estimate_lines(const Source& source, std::span<const Piece> windows) {
  if (windows.empty()) return 0;
  const Piece& middle = windows[windows.size() / 2];
  const std::string sample = source.files[middle.file].text({middle.bytes.begin, middle.bytes.begin + 4096});
  double bytes = 0;
  for (const Piece& window : windows) bytes += static_cast<double>(window.bytes.size());
  return bytes * static_cast<double>(std::ranges::count(sample, '\n')) / static_cast<double>(sample.size());
}

// Reads the position of a line of the text format. False for the line "0 0 0", which stands for no cell.
bool read_position(WordReader& words, Index& row, Index& col) {
  row = words.integer();
  col = words.integer();
  return row != 0 || col != 0 || parse_number(words.rest()) != 0.0;
}

struct ListedFrameCells {
  struct Cell {
    Index row, col;
    FrameCell content;
  };
  std::vector<Cell> cells;
  std::vector<std::pair<Index, ColumnNotes>> notes;
};

void read_note(WordReader& words, Index row, Index col, ListedFrameCells& listed) {
  if (listed.notes.empty() || listed.notes.back().first != col - 1) listed.notes.emplace_back(col - 1, ColumnNotes());
  ColumnNotes& notes = listed.notes.back().second;
  if (row == -1) notes.distinct = words.integer();
  if (row == -2 && words.rest() != "null") notes.replacement = words.rest();
}

}  // namespace

double WordReader::unusual_number() {
  const char* end = at_;
  while (!ends_word(end)) ++end;
  if (end == at_) fail(words_ + 1, fmt::format("the line {} ends too early", in_quotes(line_)));
  const std::string_view word(at_, end);
  const auto x = parse_number(word);
  const bool is_table = words_ == 0 && word.find_first_of(",;") != std::string_view::npos;
  if (!x)
    fail(words_ + 1, not_a_number_message(word) + (is_table ? R"(: if the file is a table, give format="csv")" : ""));
  next_word(end);
  return *x;
}

Index WordReader::unusual_integer() {
  const double x = unusual_number();
  if (x != std::trunc(x) || std::abs(x) > 0x1p53) fail(words_, fmt::format("{} is no position or size", to_text(x)));
  return static_cast<Index>(x);
}

void WordReader::fail_width() const {
  fail(words_ + 1, fmt::format("the line should end after {} number{}, but {} follows", words_, words_ == 1 ? "" : "s",
                               in_quotes(rest())));
}

void WordReader::fail_outside(Index row, Index col, Index rows, Index cols) const {
  fail(0, fmt::format("the cell ({}, {}) lies outside {} x {}{}", row, col, rows, cols,
                      row == 0 || col == 0 ? ": positions count from 1" : ""));
}

Band assemble_cells(const Source& source, const CellListing& listing, Index& lines) {
  const Extent band = source.team.share_of(listing.rows);
  const Index cols = listing.cols;
  const auto visit = [&](bool wants_values, const auto& take_cell) {
    lines = source.team.sum(visit_cells(source, listing, wants_values, [&](std::span<const Triple> cells) {
      for (const Triple& cell : cells) take_cell(cell.row - band.begin, cell.col, cell.value);
    }));
  };
  if (Matrix::prefers_sparse(listing.rows, cols, listing.expected_cells)) {
    CsrFiller filler(band.size());
    visit(false, [&](Index r, Index /*c*/, double /*value*/) { filler.count(r); });
    if (Matrix::prefers_sparse(listing.rows, cols, static_cast<double>(source.team.sum(filler.counted())))) {
      filler.make_room();
      visit(true, [&](Index r, Index c, double value) { filler.put(r, c, value); });
      return {filler.finish(cols), band.begin, listing.rows};
    }
  }
  Matrix x = Matrix::dense_zeros(band.size(), cols);
  visit(true, [cells = x.mutable_cells(), cols](Index r, Index c, double value) { cells[r * cols + c] = value; });
  return {std::move(x), band.begin, listing.rows};
}

Band read_text_matrix(const Source& source) {
  const std::pair<Index, Index> shape = source.stated_shape();
  const std::vector<Piece> windows = cut_into_windows(source.files, source.team);
  const auto parse = [&](Index /*window*/, const LoadedText& text, bool wants_values, ListedCells& cells) {
    for_each_line(text, [&](std::string_view line) {
      WordReader words(text, line);
      Index row = 0, col = 0;
      if (!read_position(words, row, col)) return;
      words.require_inside(row, col, shape.first, shape.second);
      cells.triples.push_back({row - 1, col - 1, wants_values ? words.number() : 0});
      if (wants_values) words.require_end();
    });
  };
  Index lines = 0;
  return assemble_cells(source, {shape.first, shape.second, estimate_lines(source, windows), windows, parse}, lines);
}

// Frames in this format are rare and small, so every member parses all lines and keeps those of its band.
Band read_text_frame(const Source& source) {
  const std::pair<Index, Index> shape = source.stated_shape();
  const Extent band = source.team.share_of(shape.first);
  const std::vector<ColumnType> types = source.column_types(shape.second);
  Frame frame = Frame::uninitialized(band.size(), types);
  for (FrameColumn& column : frame.columns)
    std::ranges::fill(column.cells, holds_text(column.type) ? FrameCell::missing() : FrameCell::of_integer(0));
  const std::vector<Piece> windows = cut_into_windows(source.files, source.team);
  std::vector<TextArena> arenas(windows.size());
  const auto parse = [&](Index i, ListedFrameCells& listed) {
    const InputFile& file = source.files[windows[i].file];
    const LoadedText text(file, lines_starting_in(file, windows[i].bytes));
    text.require_utf8();
    for_each_line(text, [&](std::string_view line) {
      WordReader words(text, line);
      Index row = 0, col = 0;
      if (!read_position(words, row, col)) return;
      if ((row == -1 || row == -2) && col >= 1 && col <= shape.second) return read_note(words, row, col, listed);
      words.require_inside(row, col, shape.first, shape.second);
      if (row <= band.begin || row > band.end || words.rest().empty()) return;
      const auto cell = parse_cell(types[col - 1], words.rest(), arenas[i]);
      if (!cell)
        words.fail(3, fmt::format("{} does not fit the type {}", in_quotes(words.rest()), name_of(types[col - 1])));
      listed.cells.push_back({row - 1 - band.begin, col - 1, *cell});
    });
  };
  produce_and_consume<ListedFrameCells>(std::ssize(windows), parse, [&](ListedFrameCells& listed) {
    for (const auto& cell : listed.cells) frame.columns[cell.col].cells[cell.row] = cell.content;
    for (const auto& [col, notes] : listed.notes) {
      if (notes.distinct != -1) frame.columns[col].notes.distinct = notes.distinct;
      if (!notes.replacement.empty()) frame.columns[col].notes.replacement = notes.replacement;
    }
    listed.cells.clear();
    listed.notes.clear();
  });
  frame.keep_texts(arenas);
  return {std::move(frame), band.begin, shape.first};
}

}  // namespace hoplop::io
