#pragma once

#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "runtime/io/ascii.hpp"
#include "runtime/io/input_file.hpp"
#include "runtime/io/team.hpp"

// Text files in pieces of whole lines, for threads and ranks to share. Lines end in LF, CRLF or CR.
namespace hoplop::io {

// A stretch of one of a data set's files.
struct Piece {
  Index file = 0;
  Extent bytes;
};

// Where a file's text starts, after any byte order mark.
Index start_of_text(const InputFile& file);

// Cuts file i from `starts[i]` on into windows, without looking at it. Each member of the team can have one.
std::vector<Piece> cut_into_windows(std::span<const InputFile> files, std::span<const Index> starts, const Team& team);
std::vector<Piece> cut_into_windows(std::span<const InputFile> files, const Team& team);

// The whole lines that start within a window, which may be none.
Extent lines_starting_in(const InputFile& file, Extent window);

// Some text in memory. Line feeds follow its end, so that parsers need not check for it at every character.
class LoadedText {
 public:
  static constexpr Index padding = 64;

  LoadedText(const InputFile& file, Extent bytes);

  const char* begin() const { return text_.data(); }
  const char* end() const { return text_.data() + bytes_.size(); }
  Extent bytes() const { return bytes_; }
  Index offset_of(const char* at) const { return bytes_.begin + (std::min(at, end()) - begin()); }

  [[noreturn]] void fail(const char* at, Index column, std::string_view message) const {
    file_.fail_in_line(offset_of(at), column, message);
  }
  void require_utf8() const;

 private:
  const InputFile& file_;
  Extent bytes_;
  Buffer<char> text_;
};

// Finds the next of one character, and remembers it, so that asking at every line takes linear time.
class CharacterFinder {
 public:
  CharacterFinder(const LoadedText& text, char wanted) : end_(text.end()), wanted_(wanted) { search(text.begin()); }

  // The end of the text if there is none. `at` must never go back.
  const char* from(const char* at) {
    if (found_ < at) search(at);
    return found_;
  }

 private:
  void search(const char* at) {
    const void* hit = at < end_ ? std::memchr(at, wanted_, end_ - at) : nullptr;
    found_ = hit ? static_cast<const char*>(hit) : end_;
  }

  const char* end_;
  const char* found_;
  char wanted_;
};

class LineEndFinder {
 public:
  explicit LineEndFinder(const LoadedText& text) : feed_(text, '\n'), return_(text, '\r') {}
  const char* from(const char* at) { return std::min(feed_.from(at), return_.from(at)); }

 private:
  CharacterFinder feed_;
  CharacterFinder return_;
};

inline const char* after_line_end(const char* at) { return at + (at[0] == '\r' && at[1] == '\n' ? 2 : 1); }

inline const char* skip_blanks(const char* at) {
  while (is_blank(*at)) ++at;
  return at;
}

// Calls `visit(line)` for each line that is not blank, without its leading blanks and its line end.
template <class Visit>
void for_each_line(const LoadedText& text, const Visit& visit) {
  LineEndFinder line_ends(text);
  for (const char* at = text.begin(); at < text.end();) {
    const char* end = line_ends.from(at);
    if (at = skip_blanks(at); at < end) visit(std::string_view(at, end));
    at = end + 1;
  }
}

}  // namespace hoplop::io
