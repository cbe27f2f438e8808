#pragma once

#include <vector>

#include "runtime/io/formats.hpp"
#include "runtime/io/lines.hpp"
#include "runtime/io/numbers.hpp"
#include "runtime/matrix/triples.hpp"

// What the formats with one cell on each line share: text and mm.
namespace hoplop::io {

// Reads the words of one line.
class WordReader {
 public:
  WordReader(const LoadedText& text, std::string_view line) : text_(text), line_(line), at_(line.data()) {}

  Index integer() {
    const char* end = at_;
    std::uint64_t x = 0;
    for (; is_decimal_digit(*end); ++end) x = x * 10 + (*end - '0');
    if (end == at_ || end - at_ > 18 || !ends_word(end)) return unusual_integer();
    next_word(end);
    return static_cast<Index>(x);
  }
  double number() {
    double x = 0;
    const char* end = scan_number(at_, x);
    if (!end || !ends_word(end)) return unusual_number();
    next_word(end);
    return x;
  }
  std::string_view rest() const { return {at_, line_.data() + line_.size()}; }
  void require_end() const {
    if (!is_line_end(*at_)) fail_width();
  }

  // Throws unless the position, which counts from 1, lies inside.
  void require_inside(Index row, Index col, Index rows, Index cols) const {
    if (row < 1 || row > rows || col < 1 || col > cols) fail_outside(row, col, rows, cols);
  }
  [[noreturn]] void fail(Index column, std::string_view message) const { text_.fail(at_, column, message); }

 private:
  static bool ends_word(const char* at) { return is_blank(*at) || is_line_end(*at); }
  void next_word(const char* end) {
    at_ = skip_blanks(end);
    ++words_;
  }
  Index unusual_integer();
  double unusual_number();
  [[noreturn]] void fail_width() const;
  [[noreturn]] void fail_outside(Index row, Index col, Index rows, Index cols) const;

  const LoadedText& text_;
  std::string_view line_;
  const char* at_;
  Index words_ = 0;
};

// The cells that some lines list, and the number of lines that did.
struct ListedCells {
  std::vector<Triple> triples;
  Index lines = 0;
};

struct CellListing {
  Index rows;
  Index cols;
  double expected_cells;  // Roughly. Too low a number only costs time.
  std::span<const Piece> windows;
  // Adds the cells of window i. Values may be left as anything if they are not wanted.
  FunctionRef<void(Index i, const LoadedText& text, bool wants_values, ListedCells& cells)> parse;
};

// Each member parses a share of the windows and gets an equal band of the rows. Of cells that are listed twice the
// last wins. `lines` is set to the number in all windows.
Band assemble_cells(const Source& source, const CellListing& listing, Index& lines);

}  // namespace hoplop::io
