#include "runtime/io/output_file.hpp"

#include <fcntl.h>
#include <zlib.h>

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "runtime/base/attention.hpp"
#include "runtime/io/in_order.hpp"
#include "runtime/io/staging.hpp"
#include "runtime/text/output.hpp"

namespace hoplop::io {
namespace {

// A gzip file may hold any number of members, so each piece is packed on its own.
void append_gzip_member(std::string_view bytes, OutputPiece& packed) {
  constexpr int gzip_window_bits = 15 + 16;
  z_stream stream = {};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, gzip_window_bits, 8, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  const auto room = static_cast<uInt>(deflateBound(&stream, bytes.size()));
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.room_for(room));
  stream.avail_out = room;
  deflate(&stream, Z_FINISH);
  packed.advance_to(reinterpret_cast<char*>(stream.next_out));
  deflateEnd(&stream);
}

void pack(std::string_view bytes, OutputPiece& packed) {
  constexpr std::size_t longest_member = std::size_t{1} << 30;
  packed.clear();
  for (std::size_t at = 0; at < bytes.size(); at += longest_member)
    append_gzip_member(bytes.substr(at, longest_member), packed);
}

}  // namespace

void OutputPiece::grow(Index count) {
  Buffer<char> larger(std::max(size_ + count + 256, 2 * size_));
  std::copy_n(buffer_.data(), size_, larger.data());
  buffer_ = std::move(larger);
}

OutputFile::OutputFile(std::string path, Manner manner) : path_(std::move(path)), manner_(std::move(manner)) {
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on the size of files is then an error like a full disk.
  const bool streams = is_stream(path_);
  if (streams && path_ != "/dev/null") yield_terminal();
  // Opened anew, a redirected standard output would have a position of its own.
  descriptor_ = Descriptor(path_ == "/dev/stdout"
                               ? dup(STDOUT_FILENO)
                               : open(path_.c_str(), O_WRONLY | O_CLOEXEC | (streams ? O_APPEND : O_CREAT), 0666));
  if (!descriptor_) fail_to("write", shown_name());
}

void OutputFile::seek(Index position) {
  if (position != position_ && lseek(descriptor_.get(), position, SEEK_SET) < 0) fail_to("write", shown_name());
  position_ = flushed_ = position;
}

void OutputFile::expect(Index bytes) {
  if (bytes > piece_bytes) fallocate(descriptor_.get(), FALLOC_FL_KEEP_SIZE, position_, bytes);
}

void OutputFile::write_as_it_is(std::string_view bytes) {
  constexpr Index flush_step = Index{4} << 20;
  if (!descriptor_) {
    position_ += std::ssize(bytes);
    return;
  }
  while (!bytes.empty()) {
    attention::stop_if_interrupted();
    const Index written = ::write(descriptor_.get(), bytes.data(), std::min<std::size_t>(bytes.size(), flush_step));
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) fail_to("write", shown_name());
    bytes.remove_prefix(written);
    position_ += written;
    if (!manner_.durable || position_ - flushed_ < flush_step) continue;
    // The disk starts now, so that closing has little to wait for.
    sync_file_range(descriptor_.get(), flushed_, position_ - flushed_, SYNC_FILE_RANGE_WRITE);
    flushed_ = position_;
  }
}

void OutputFile::write(std::string_view bytes) {
  if (!manner_.packed) return write_as_it_is(bytes);
  OutputPiece packed;
  pack(bytes, packed);
  write_as_it_is(packed.bytes());
}

void OutputFile::write_pieces(Index count, FunctionRef<void(Index, OutputPiece&)> make) {
  struct Slot {
    OutputPiece plain, packed;
  };
  produce_and_consume<Slot>(
      count,
      [&](Index i, Slot& slot) {
        slot.plain.clear();
        make(i, slot.plain);
        if (manner_.packed) pack(slot.plain.bytes(), slot.packed);
      },
      [&](const Slot& slot) { write_as_it_is((manner_.packed ? slot.packed : slot.plain).bytes()); });
}

void OutputFile::close() {
  if (manner_.durable && fdatasync(descriptor_.get()) != 0 && errno != EINVAL) fail_to("write", shown_name());
  if (::close(descriptor_.release()) != 0) fail_to("write", shown_name());
}

}  // namespace hoplop::io
