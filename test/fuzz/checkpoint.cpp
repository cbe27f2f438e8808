// A libFuzzer program for the checkpoint reader. It mends the checksums, which would stop nearly every input at once.
// By its last byte an input is a main file, or a list of chunks followed by their cells.
#include <unistd.h>

#include <fstream>

#include "runtime/base/parallel.hpp"
#include "runtime/base/scratch.hpp"
#include "runtime/checkpoint/cells.hpp"
#include "runtime/checkpoint/snapshot.hpp"

namespace hoplop::checkpoint {
namespace {

void require(bool holds, const char* otherwise) {
  if (!holds) throw std::logic_error(otherwise);
}

std::string encoded(const Snapshot& snapshot) {
  io::OutputPiece bytes;
  encode_snapshot(snapshot, bytes);
  return std::string(bytes.bytes());
}

void try_main_file(std::string_view content) {
  std::string bytes(content.substr(0, content.size() - std::min(content.size(), sizeof(Checksum))));
  append_item(bytes, checksum_of(bytes));
  const Snapshot snapshot = decode_snapshot(bytes, "fuzz");
  restore_values(snapshot.values, [](const Chunked&) { return Value(); });
  try {
    const std::string again = encoded(snapshot);
    require(encoded(decode_snapshot(again, "copy")) == again, "the copy differs");
  } catch (const Error& fault) {
    require(false, fault.what());
  }
}

void try_chunks(std::string_view content, unsigned choice) {
  Decoder from(content, "fuzz");
  Chunked stored = Chunked::decode(from);
  if (stored.rows * stored.cols > 100'000) return;
  const std::string_view cells = from.bytes(from.remaining());
  stored.id = getpid();
  for (Chunk& chunk : stored.chunks) {
    chunk.part = 0;
    chunk.checksum = checksum_of(cells.substr(std::min(chunk.bytes.begin, std::ssize(cells)), chunk.bytes.size()));
  }
  std::ofstream(stored.file_name(0), std::ios::binary) << cells;
  check_files(stored, ".");
  const Index first = stored.length() * (choice % 4) / 4,
              end = first + (stored.length() - first) * (choice / 4 % 4) / 3;
  const Value band = read_chunks(stored, {first, end}, ".");
  io::OutputPiece bytes;
  Encoder to(bytes);
  stored.is_frame ? encode_frame(to, band.as<Frame>(), {0, end - first}) : encode_matrix(to, band.matrix());
}

// Real chunks are too large for seeds, so these are two copies of a small value.
void add_seed(const std::string& path, const Value& half, bool by_columns) {
  Team alone;
  Chunked stored = write_chunks(half, by_columns, ".", 0, alone);
  stored.chunks.push_back(stored.chunks[0]);
  (by_columns ? stored.cols : stored.rows) *= 2;
  std::ofstream(path, std::ios::binary) << stored.to_text() << contents_of(stored.file_name(0)) << '\x19';
  unlink(stored.file_name(0).c_str());
}

}  // namespace
}  // namespace hoplop::checkpoint

// The first argument is the folder of inputs.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  using namespace hoplop;
  set_thread_count(1);
  set_scratch_folder("none");
  if (*count < 2) return 0;
  const std::string folder = (*arguments)[1];
  const Matrix x = Matrix::filled(3, 2, 1.5);
  for (const bool by_columns : {false, true}) {
    checkpoint::add_seed(fmt::format("{}/dense-{}", folder, by_columns), x, by_columns);
    checkpoint::add_seed(fmt::format("{}/sparse-{}", folder, by_columns), x.sparse(), by_columns);
  }
  Frame frame = Frame::uninitialized(1, std::array{ColumnType::String, ColumnType::Fp64});
  frame.columns[0].cells[0] = frame.columns[0].mutable_arena().put("a longer text");
  frame.columns[1].cells[0] = FrameCell::missing();
  checkpoint::add_seed(folder + "/frame", frame, false);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  const std::string_view content(reinterpret_cast<const char*>(data), size - 1);
  const unsigned choice = data[size - 1];
  try {
    choice % 2 == 0 ? hoplop::checkpoint::try_main_file(content) : hoplop::checkpoint::try_chunks(content, choice / 2);
  } catch (const hoplop::Error&) {
  }
  return 0;
}
