#include "runtime/io/lines.hpp"

#include <algorithm>

#include "runtime/io/unicode.hpp"

namespace hoplop::io {
namespace {

// The first offset in `range` at which a line starts; the range's end if there is none.
Index first_line_start(const InputFile& file, Extent range) {
  if (range.begin == 0 || range.begin == range.end) return range.begin;
  if (range.begin == std::ssize(byte_order_mark) && file.starts_with(byte_order_mark)) return range.begin;
  for (Index at = range.begin - 1, step = 512; at < range.end; at += step, step = std::min(4 * step, piece_bytes)) {
    const std::string bytes = file.text({at, at + step + 1}) + '\0';
    const char* limit = bytes.data() + std::min(step, std::ssize(bytes) - 1);
    const char* end = std::find_if(bytes.data(), limit, is_line_end);
    if (end != limit) return std::min(range.end, at + (after_line_end(end) - bytes.data()));
  }
  return range.end;
}

}  // namespace

Index start_of_text(const InputFile& file) {
  return file.starts_with(byte_order_mark) ? std::ssize(byte_order_mark) : 0;
}

std::vector<Piece> cut_into_windows(std::span<const InputFile> files, std::span<const Index> starts, const Team& team) {
  Index total = 0;
  for (Index f = 0; f < std::ssize(files); ++f) total += files[f].size() - starts[f];
  const Index size = std::clamp<Index>(ceil_div(total, team.size()), 1, piece_bytes);
  std::vector<Piece> windows;
  for (Index f = 0; f < std::ssize(files); ++f)
    for (Index at = starts[f]; at < files[f].size(); at += size)
      windows.push_back({f, {at, std::min(at + size, files[f].size())}});
  return windows;
}

std::vector<Piece> cut_into_windows(std::span<const InputFile> files, const Team& team) {
  std::vector<Index> starts;
  for (const InputFile& file : files) starts.push_back(start_of_text(file));
  return cut_into_windows(files, starts, team);
}

Extent lines_starting_in(const InputFile& file, Extent window) {
  window.end = std::min(window.end, file.size());
  const Index begin = first_line_start(file, window);
  return {begin, begin == window.end ? begin : first_line_start(file, {window.end, file.size()})};
}

LoadedText::LoadedText(const InputFile& file, Extent bytes)
    : file_(file), bytes_(bytes), text_(bytes.size() + padding) {
  file.read(bytes, text_.data());
  std::fill_n(text_.data() + bytes.size(), padding, '\n');
}

void LoadedText::require_utf8() const {
  const char* fault = begin() + valid_utf8_prefix({begin(), end()});
  if (const void* zero = std::memchr(begin(), 0, fault - begin()))
    fail(static_cast<const char*>(zero), 0,
         R"(there is a zero byte: the file is damaged, is not text, or needs encoding="UTF-16LE")");
  if (fault != end())
    fail(fault, 0,
         fmt::format(R"(the byte 0x{:02x} is not UTF-8: give the file's encoding, such as encoding="windows-1252")",
                     static_cast<unsigned char>(*fault)));
}

}  // namespace hoplop::io
