#pragma once

#include <charconv>
#include <cstring>
#include <string>
#include <string_view>

#include "runtime/io/input_file.hpp"
#include "runtime/text/number_text.hpp"

namespace hoplop::io {

// The bytes of one piece of a file, while they are being made.
class OutputPiece {
 public:
  std::string_view bytes() const { return {buffer_.data(), static_cast<std::size_t>(size_)}; }
  Index size() const { return size_; }
  void clear() { size_ = 0; }

  // Where up to `count` more bytes may be written; then call `advance_to` with their end.
  char* room_for(Index count) {
    if (size_ + count >= buffer_.size()) grow(count);
    return buffer_.data() + size_;
  }
  void advance_to(const char* end) { size_ = end - buffer_.data(); }
  char* extend(Index count) {
    char* added = room_for(count);
    size_ += count;
    return added;
  }

  void add(char c) { *extend(1) = c; }
  void add(std::string_view text) {
    if (text.size() == 1) return add(text[0]);
    if (!text.empty()) std::memcpy(extend(std::ssize(text)), text.data(), text.size());
  }
  void add_double(double x) { advance_to(write_double(room_for(max_double_chars), x)); }
  void add_integer(Index x) {
    char* at = room_for(max_double_chars);
    advance_to(std::to_chars(at, at + max_double_chars, x).ptr);
  }

  template <class T>
  void add_big_endian(T x) {
    extend(sizeof x);
    set_big_endian(size_ - Index{sizeof x}, x);
  }
  template <class T>
  void set_big_endian(Index offset, T x) {
    x = swap_bytes(x);
    std::memcpy(buffer_.data() + offset, &x, sizeof x);
  }

 private:
  void grow(Index count);

  Buffer<char> buffer_;
  Index size_ = 0;
};

class OutputFile {
 public:
  struct Manner {
    std::string shown_name;  // For messages, which should not speak of staging folders.
    bool packed = false;     // With gzip.
    bool durable = false;    // Whether closing waits for the disk, as it must before this replaces older data.
  };

  // Makes the file if it is missing, and leaves its content if not: ranks may fill different stretches of one.
  OutputFile(std::string path, Manner manner);
  // One that only measures what would be written to this.
  OutputFile dry_run() const { return OutputFile(manner_); }

  const std::string& path() const { return path_; }
  const std::string& shown_name() const { return manner_.shown_name; }
  Index position() const { return position_; }
  void seek(Index position);
  // Tells the file system how many bytes will follow, which makes writing them cheaper.
  void expect(Index bytes);

  void write(std::string_view bytes);
  // Calls `make(i, piece)` for 0..count in parallel, and writes the pieces in order.
  void write_pieces(Index count, FunctionRef<void(Index, OutputPiece&)> make);
  // Throws if anything was not written.
  void close();

 private:
  explicit OutputFile(Manner manner) : manner_(std::move(manner)) {}
  void write_as_it_is(std::string_view bytes);

  std::string path_;
  Manner manner_;
  Descriptor descriptor_;
  Index position_ = 0;
  Index flushed_ = 0;
};

}  // namespace hoplop::io
