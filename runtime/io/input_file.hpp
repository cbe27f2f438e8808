#pragma once

#include <bit>
#include <cstring>
#include <string>
#include <string_view>

#include "runtime/base/buffer.hpp"
#include "runtime/io/descriptor.hpp"

namespace hoplop::io {

// The bytes that one task reads or writes at a time: few enough to stay in its cache.
constexpr Index piece_bytes = Index{1} << 18;

// A file that any thread may read at any offset. It is not mapped, so it takes none of the process's memory.
class InputFile {
 public:
  // A pipe is first copied to a temporary file.
  explicit InputFile(std::string path);

  // Where the content is gzip, or text in another encoding than UTF-8, goes on with a plain temporary copy.
  void unpack();
  void transcode(const std::string& encoding);

  const std::string& name() const { return name_; }
  Index size() const { return size_; }

  void read(Extent bytes, void* to) const;
  // Cut short at the end of the file.
  std::string text(Extent bytes) const;
  bool starts_with(std::string_view prefix) const { return text({0, std::ssize(prefix)}) == prefix; }

  // These throw an Error that names the file and the place. Lines are counted only then. Column 0 is none.
  [[noreturn]] void fail(std::string_view message) const;
  [[noreturn]] void fail_at_byte(Index offset, std::string_view message) const;
  [[noreturn]] void fail_in_line(Index offset, Index column, std::string_view message) const;

 private:
  class Spool;
  void switch_to(Spool& spool);

  std::string name_;
  Descriptor descriptor_;
  Index size_ = 0;
};

template <class T>
T swap_bytes(T x) {
  if constexpr (sizeof(T) == 1) {
    return x;
  } else if constexpr (sizeof(T) == 2) {
    return std::bit_cast<T>(__builtin_bswap16(std::bit_cast<std::uint16_t>(x)));
  } else if constexpr (sizeof(T) == 4) {
    return std::bit_cast<T>(__builtin_bswap32(std::bit_cast<std::uint32_t>(x)));
  } else {
    return std::bit_cast<T>(__builtin_bswap64(std::bit_cast<std::uint64_t>(x)));
  }
}

template <class T>
T load(const char* bytes) {
  T x;
  std::memcpy(&x, bytes, sizeof x);
  return x;
}

// Reads a stretch of a file from front to back, and throws rather than pass its end.
class ByteReader {
 public:
  ByteReader(const InputFile& file, Extent bytes, Index lookahead = piece_bytes)
      : file_(file), offset_(bytes.begin), end_(bytes.end), lookahead_(lookahead) {}

  Index offset() const { return offset_; }
  Index remaining() const { return end_ - offset_; }

  // The bytes last until the next call.
  const char* take(Index count) {
    if (count > buffered_) refill(count);
    buffered_ -= count;
    offset_ += count;
    return std::exchange(next_, next_ + count);
  }
  template <class T>
  T big_endian() {
    return swap_bytes(load<T>(take(sizeof(T))));
  }
  void skip(Index count);

  [[noreturn]] void fail(std::string_view message) const { file_.fail_at_byte(offset_, message); }

 private:
  void require(Index count) const;
  void refill(Index count);

  const InputFile& file_;
  Index offset_;
  Index end_;
  Index lookahead_;
  Buffer<char> buffer_;
  const char* next_ = "";
  Index buffered_ = 0;
};

}  // namespace hoplop::io
