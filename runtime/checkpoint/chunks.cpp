#include "runtime/checkpoint/chunks.hpp"

#include <algorithm>
#include <filesystem>

#include "runtime/checkpoint/cells.hpp"
#include "runtime/checkpoint/folder.hpp"
#include "runtime/io/in_order.hpp"
#include "runtime/reorganize/bind.hpp"
#include "runtime/reorganize/indexing.hpp"

namespace hoplop::checkpoint {
namespace {

Region region_for(const Chunked& stored, Extent lines) {
  return stored.by_columns ? Region{{0, stored.rows}, lines} : Region{lines, {0, stored.cols}};
}

Extent shifted(Extent lines, Index by) { return {lines.begin + by, lines.end + by}; }

std::string path_of(const Chunked& stored, Index part, const std::string& folder) {
  return std::filesystem::path(folder) / stored.file_name(part);
}

Index lines_per_chunk(const Value& band, const Chunked& shape) {
  // Every chunk of a frame repeats its heading, and every sparse chunk of columns has a start for each row.
  const Index overhead = shape.is_frame ? 8 * shape.cols : shape.is_sparse && shape.by_columns ? shape.rows : 0;
  const Index cells_per_chunk = std::max(Index{1} << 17, 16 * overhead);
  const Index cells = shape.is_sparse ? band.matrix().stored_cells() + shape.rows : shape.rows * shape.cols;
  return std::max<Index>(1, ceil_div(shape.length(), std::max<Index>(1, cells / cells_per_chunk)));
}

void encode_lines(Encoder& to, const Value& band, const Chunked& shape, Extent lines) {
  if (shape.is_frame) return encode_frame(to, band.as<Frame>(), lines);
  const Matrix& x = band.matrix();
  encode_matrix(to,
                x.is_dense() && !shape.by_columns ? x.row_view(lines) : kernels::slice(x, region_for(shape, lines)));
}

std::vector<Chunk> write_part(const Value& band, const Chunked& shape, Index part, const std::string& folder) {
  const Index step = lines_per_chunk(band, shape);
  std::vector<Chunk> chunks(ceil_div(shape.length(), step));
  if (chunks.empty()) return chunks;
  const std::string path = path_of(shape, part, folder);
  io::OutputFile file = private_file(path);
  file.write_pieces(std::ssize(chunks), [&](Index i, io::OutputPiece& piece) {
    const Extent lines{i * step, std::min(shape.length(), (i + 1) * step)};
    Encoder to(piece);
    encode_lines(to, band, shape, lines);
    chunks[i] = {lines, part, {0, piece.size()}, checksum_of(piece.bytes())};
  });
  file.close();
  for (std::size_t i = 1; i < chunks.size(); ++i) chunks[i].bytes = shifted(chunks[i].bytes, chunks[i - 1].bytes.end);
  return chunks;
}

// Reads the chunks that hold some lines of a value.
class BandReader {
 public:
  BandReader(const Chunked& stored, Extent lines, const std::string& folder)
      : stored_(stored), lines_(lines), folder_(folder) {
    const auto first =
        std::ranges::partition_point(stored.chunks, [&](const Chunk& chunk) { return chunk.lines.end <= lines.begin; });
    const auto end =
        std::ranges::partition_point(stored.chunks, [&](const Chunk& chunk) { return chunk.lines.begin < lines.end; });
    if (lines.size() > 0) chunks_ = {first, end};
  }

  Matrix dense() const {
    const Region all = region_for(stored_, lines_);
    Matrix x = Matrix::uninitialized(all.rows.size(), all.cols.size());
    double* const cells = x.mutable_cells();
    io::parallel_each_in_order(std::ssize(chunks_), [&](Index i) {
      const Chunk& chunk = chunks_[i];
      double* const to = cells + place_of(chunk) * (stored_.by_columns ? 1 : x.cols());
      kernels::copy_region(matrix_in(chunk), region_for(stored_, wanted_of(chunk)), to, x.cols());
    });
    return x;
  }

  Matrix sparse() const {
    if (chunks_.empty()) return dense();
    std::vector<Matrix> parts(chunks_.size());
    io::parallel_each_in_order(std::ssize(chunks_), [&](Index i) {
      parts[i] = kernels::slice(matrix_in(chunks_[i]), region_for(stored_, wanted_of(chunks_[i])));
    });
    return stored_.by_columns ? kernels::bind_columns(parts) : kernels::bind_rows(parts);
  }

  Frame frame() const {
    std::vector<TextArena> arenas(chunks_.size());
    TextArena unused;
    Frame heading = frame_in(stored_.chunks[0], unused);
    check_frame_size(lines_.size(), stored_.cols);
    Frame all(lines_.size(), std::move(heading.columns), std::move(heading.names));
    for (FrameColumn& column : all.columns) column.cells = Buffer<FrameCell>(all.rows());
    io::parallel_each_in_order(std::ssize(chunks_), [&](Index i) {
      const Frame part = frame_in(chunks_[i], arenas[i]);
      const Extent rows = wanted_of(chunks_[i]);
      for (Index c = 0; c < all.cols(); ++c) {
        if (part.columns[c].type != all.columns[c].type) fail(chunks_[i], "the chunks of a frame differ in type");
        std::ranges::copy(part.columns[c].cells.slice(rows), all.columns[c].cells.data() + place_of(chunks_[i]));
      }
    });
    all.keep_texts(arenas);
    return all;
  }

 private:
  // The lines that are wanted as the chunk counts them, and where they go.
  Extent wanted_of(const Chunk& chunk) const {
    return shifted({std::max(chunk.lines.begin, lines_.begin), std::min(chunk.lines.end, lines_.end)},
                   -chunk.lines.begin);
  }
  Index place_of(const Chunk& chunk) const { return std::max<Index>(0, chunk.lines.begin - lines_.begin); }

  [[noreturn]] void fail(const Chunk& chunk, std::string_view why) const {
    fail_as_damaged(path_of(stored_, chunk.part, folder_), why);
  }

  template <class Decode>
  auto load(const Chunk& chunk, const Decode& decode) const {
    const io::InputFile file(path_of(stored_, chunk.part, folder_));
    Buffer<char> buffer(chunk.bytes.size());
    file.read(chunk.bytes, buffer.data());
    const std::string_view bytes(buffer.begin(), buffer.end());
    if (checksum_of(bytes) != chunk.checksum) fail(chunk, "its checksum does not match");
    Decoder from(bytes, file.name());
    auto table = decode(from);
    const Region region = region_for(stored_, chunk.lines);
    from.require(table.rows() == region.rows.size() && table.cols() == region.cols.size(), "a chunk has another size");
    return table;
  }
  Matrix matrix_in(const Chunk& chunk) const { return load(chunk, decode_matrix); }
  Frame frame_in(const Chunk& chunk, TextArena& arena) const {
    return load(chunk, [&](Decoder& from) { return decode_frame(from, arena); });
  }

  const Chunked& stored_;
  Extent lines_;
  const std::string& folder_;
  std::span<const Chunk> chunks_;
};

}  // namespace

Index Chunked::bytes() const {
  Index total = 0;
  for (const Chunk& chunk : chunks) total += chunk.bytes.size();
  return total;
}

std::string Chunked::file_name(Index part) const {
  return fmt::format("hoplop-{:016x}-{}.cells", static_cast<std::uint64_t>(id), part);
}

void Chunked::encode(Encoder& to) const {
  for (const Index field : {id, Index{is_frame}, Index{is_sparse}, Index{by_columns}, rows, cols, std::ssize(chunks)})
    to.integer(field);
  for (const Chunk& chunk : chunks)
    for (const Index field : {chunk.lines.size(), chunk.part, chunk.bytes.begin, chunk.bytes.size(), chunk.checksum})
      to.integer(field);
}

Chunked Chunked::decode(Decoder& from) {
  constexpr Index largest_file = Index{1} << 50;
  Chunked stored{from.integer(), from.flag(), from.flag(), from.flag()};
  std::tie(stored.rows, stored.cols) = decode_shape(from);
  Index line = 0;
  for (Index count = from.count(); count > 0; --count) {
    const Index lines = from.below(stored.length() - line + 1), part = from.integer();
    const Index offset = from.below(largest_file), bytes = from.below(largest_file);
    from.require(lines > 0, "a chunk is empty");
    stored.chunks.push_back({{line, line + lines}, part, {offset, offset + bytes}, from.integer()});
    line += lines;
  }
  from.require(line == stored.length() && stored.rows * stored.cols > 0 && !(stored.is_frame && stored.by_columns),
               "the chunks do not make a whole");
  return stored;
}

std::string Chunked::to_text() const {
  io::OutputPiece piece;
  Encoder to(piece);
  encode(to);
  return std::string(piece.bytes());
}

Chunked Chunked::from_text(std::string_view text) {
  Decoder from(text, "a list of chunks");
  return decode(from);
}

Chunked write_chunks(const Value& band, bool by_columns, const std::string& folder, std::int64_t id, Team& team) {
  Chunked stored{.id = id, .is_frame = !band.is_matrix(), .by_columns = by_columns};
  stored.is_sparse = band.is_matrix() && band.matrix().is_sparse();
  stored.rows = stored.is_frame ? band.as<Frame>().rows() : band.matrix().rows();
  stored.cols = stored.is_frame ? band.as<Frame>().cols() : band.matrix().cols();
  team.together([&] {
    stored.chunks = team.concatenate(write_part(band, stored, team.rank(), folder));
    stored.is_sparse = team.sum(stored.is_sparse) > 0;
  });
  Index line = 0;
  for (Chunk& chunk : stored.chunks) line = (chunk.lines = shifted(chunk.lines, line - chunk.lines.begin)).end;
  (by_columns ? stored.cols : stored.rows) = line;
  return stored;
}

Chunked write_chunks(const Value& whole, const std::string& folder, std::int64_t id) {
  const bool is_wide = whole.is_matrix() && whole.matrix().is_dense() && whole.matrix().cols() >= Index{1} << 20 &&
                       whole.matrix().cols() > whole.matrix().rows();
  Team alone;
  return write_chunks(whole, is_wide, folder, id, alone);
}

Value read_chunks(const Chunked& stored, Extent lines, const std::string& folder) {
  const BandReader reader(stored, lines, folder);
  if (stored.is_frame) return reader.frame();
  return stored.is_sparse ? reader.sparse() : reader.dense();
}

void check_files(const Chunked& stored, const std::string& folder) {
  for (auto chunk = stored.chunks.begin(); chunk != stored.chunks.end(); ++chunk) {
    const auto next = chunk + 1;
    if (next != stored.chunks.end() && next->part == chunk->part && next->bytes.end >= chunk->bytes.end) continue;
    const std::string path = path_of(stored, chunk->part, folder);
    std::error_code fault;
    const auto size = static_cast<Index>(std::filesystem::file_size(path, fault));
    if (fault == std::errc::no_such_file_or_directory) fail_as_damaged(path, "it is missing");
    if (fault) io::fail_to("read", path, fault.value());
    if (size < chunk->bytes.end) fail_as_damaged(path, "it ends too early");
  }
}

}  // namespace hoplop::checkpoint
