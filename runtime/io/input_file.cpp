#include "runtime/io/input_file.hpp"

#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>
#include <zlib.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "runtime/base/scratch.hpp"
#include "runtime/io/ascii.hpp"

namespace hoplop::io {

// A temporary file without a name, so that it is gone when the process is.
class InputFile::Spool {
 public:
  explicit Spool(const std::string& source) {
    const char* folder = scratch_folder() ? scratch_folder() : std::getenv("TMPDIR");
    if (!folder) folder = "/tmp";
    purpose_ = fmt::format("a temporary copy of {} in {} (-scratch)", source, folder);
    descriptor = open_nameless_file(folder);
    if (!descriptor) fail_to("make", purpose_);
  }

  void append(const char* bytes, Index count) {
    for (Index written = 0; count > 0; bytes += written, count -= written, size += written)
      if ((written = write(descriptor.get(), bytes, count)) < 0) fail_to("make", purpose_);
  }

  Descriptor descriptor;
  Index size = 0;

 private:
  std::string purpose_;
};

InputFile::InputFile(std::string path)
    : name_(std::move(path)), descriptor_(open(name_.c_str(), O_RDONLY | O_CLOEXEC)) {
  struct stat status = {};
  if (!descriptor_ || fstat(descriptor_.get(), &status) != 0) fail_to("read", name_);
  if (S_ISDIR(status.st_mode)) fail_to("read", name_, EISDIR);
  size_ = status.st_size;
  if (!S_ISFIFO(status.st_mode)) return;
  Spool spool(name_);
  Buffer<char> bytes(piece_bytes);
  while (const Index count = ::read(descriptor_.get(), bytes.data(), piece_bytes)) {
    if (count < 0 && errno != EINTR) fail_to("read", name_);
    spool.append(bytes.data(), count);
  }
  switch_to(spool);
}

void InputFile::switch_to(Spool& spool) {
  descriptor_ = std::move(spool.descriptor);
  size_ = spool.size;
}

void InputFile::unpack() {
  if (!starts_with("\x1f\x8b")) return;
  lseek(descriptor_.get(), 0, SEEK_SET);
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> packed(gzdopen(dup(descriptor_.get()), "rb"), gzclose);
  if (!packed) fail_to("read", name_);
  gzbuffer(packed.get(), piece_bytes / 4);
  Spool spool(name_);
  Buffer<char> bytes(piece_bytes);
  for (int count = 0; (count = gzread(packed.get(), bytes.data(), piece_bytes)) > 0;) spool.append(bytes.data(), count);
  int code = Z_OK;
  gzerror(packed.get(), &code);
  if (code != Z_OK)
    fail_at_byte(gzoffset(packed.get()),
                 code == Z_BUF_ERROR ? "the gzip data is cut short" : "the gzip data is damaged");
  switch_to(spool);
}

void InputFile::transcode(const std::string& encoding) {
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1)
    fail(fmt::format("{} is not a known encoding", in_quotes(encoding)));
  const std::unique_ptr<void, decltype(&iconv_close)> converter(opened, iconv_close);
  Spool spool(name_);
  Buffer<char> converted(piece_bytes);
  for (Index offset = 0; offset < size_;) {
    std::string bytes = text({offset, offset + piece_bytes / 4});
    char* from = bytes.data();
    char* to = converted.data();
    std::size_t left = bytes.size();
    std::size_t room = piece_bytes;
    iconv(converter.get(), &from, &left, &to, &room);
    if (from == bytes.data()) fail_at_byte(offset, fmt::format("the text is not in the encoding {}", encoding));
    spool.append(converted.data(), to - converted.data());
    offset += from - bytes.data();
  }
  switch_to(spool);
}

void InputFile::read(Extent bytes, void* to) const {
  for (Index done = 0; done < bytes.size();) {
    const Index count =
        pread(descriptor_.get(), static_cast<char*>(to) + done, bytes.size() - done, bytes.begin + done);
    if (count < 0) fail_to("read", name_);
    if (count == 0) fail_at_byte(bytes.begin + done, "the file ends too early");
    done += count;
  }
}

std::string InputFile::text(Extent bytes) const {
  bytes.end = std::min(bytes.end, size_);
  std::string result(std::max<Index>(bytes.size(), 0), '\0');
  read(bytes, result.data());
  return result;
}

void InputFile::fail(std::string_view message) const { throw Error("{}: {}", name_, message); }

void InputFile::fail_at_byte(Index offset, std::string_view message) const {
  throw Error("{}, byte {}: {}", name_, offset, message);
}

void InputFile::fail_in_line(Index offset, Index column, std::string_view message) const {
  Index line = 1;
  char before = 0;
  for (Index at = 0; at < offset; at += piece_bytes) {
    for (const char c : text({at, std::min(offset, at + piece_bytes)})) {
      line += c == '\r' || (c == '\n' && before != '\r');
      before = c;
    }
  }
  throw Error("{}, line {}{}: {}", name_, line, column > 0 ? fmt::format(", column {}", column) : "", message);
}

void ByteReader::require(Index count) const {
  if (count <= remaining()) return;
  fail(fmt::format("{} more bytes are needed, but the {} ends after {}: it is cut short or damaged", count,
                   end_ == file_.size() ? "file" : "record", remaining()));
}

void ByteReader::refill(Index count) {
  require(count);
  buffered_ = std::min(remaining(), std::max(count, lookahead_));
  if (buffer_.size() < buffered_) buffer_ = Buffer<char>(buffered_);
  file_.read({offset_, offset_ + buffered_}, buffer_.data());
  next_ = buffer_.data();
}

void ByteReader::skip(Index count) {
  require(count);
  const Index from_buffer = std::min(count, buffered_);
  next_ += from_buffer;
  buffered_ -= from_buffer;
  offset_ += count;
}

}  // namespace hoplop::io
