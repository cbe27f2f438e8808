#include <algorithm>
#include <atomic>
#include <numeric>
#include <tuple>

#include "runtime/io/assemble.hpp"
#include "runtime/io/in_order.hpp"
#include "runtime/io/sequence_file.hpp"

namespace hoplop::io {
namespace {

enum class BlockKind : std::uint8_t { Empty, UltraSparse, Sparse, Dense };

constexpr Index cells_per_piece = piece_bytes / Index{sizeof(double)};

bool has_long_count(Index rows, Index cols) { return rows * cols > INT32_MAX; }

// Reads one block. Its sink takes `cell(r, c, value)`, and `run(r, bytes, count)` for a big-endian dense row.
template <class BlockSink>
void read_block(const Source& source, const SequenceRecord& block, const BlockSink& sink) {
  ByteReader in(source.files[block.file], block.content);
  const auto position = [&](Index size) {
    const Index i = in.big_endian<std::int32_t>();
    if (i < 0 || i >= size) in.fail(fmt::format("a cell lies outside its block of {} x {}", block.rows, block.cols));
    return i;
  };
  const auto kind = in.big_endian<BlockKind>();
  Index missing_cells = 0;
  if (kind == BlockKind::Dense) {
    for (Index r = 0; r < block.rows; ++r) sink.run(r, in.take(block.cols * Index{sizeof(double)}), block.cols);
  } else if (kind == BlockKind::Sparse) {
    missing_cells = has_long_count(block.rows, block.cols) ? in.big_endian<Index>() : in.big_endian<std::int32_t>();
    for (Index r = 0; r < block.rows; ++r) {
      for (Index left = position(block.cols + 1); left > 0 && missing_cells >= 0; --left, --missing_cells) {
        const Index c = position(block.cols);
        sink.cell(r, c, in.big_endian<double>());
      }
    }
  } else if (kind == BlockKind::UltraSparse) {
    for (missing_cells = in.big_endian<std::int32_t>(); missing_cells > 0; --missing_cells) {
      const Index r = position(block.rows);
      const Index c = block.cols == 1 ? 0 : position(block.cols);
      sink.cell(r, c, in.big_endian<double>());
    }
  } else if (kind != BlockKind::Empty) {
    in.fail(fmt::format("blocks of kind {} cannot be read", static_cast<int>(kind)));
  }
  if (in.remaining() > 0 || missing_cells != 0) in.fail("the content of a block does not match its length");
}

// Passes each non-zero to `visit(r, c, value)`.
template <class Visit>
struct NonzeroSink {
  void cell(Index r, Index c, double value) const {
    if (value != 0) visit(r, c, value);
  }
  void run(Index r, const char* bytes, Index count) const {
    for (Index c = 0; c < count; ++c) cell(r, c, swap_bytes(load<double>(bytes + c * sizeof(double))));
  }
  Visit visit;
};

// Writes into cells that are zero.
struct DenseSink {
  void cell(Index r, Index c, double value) const {
    nonzeros += value != 0;
    corner[r * step + c] = value;
  }
  void run(Index r, const char* bytes, Index count) const {
    Index found = 0;
    for (Index c = 0; c < count; ++c)
      found += (corner[r * step + c] = swap_bytes(load<double>(bytes + c * sizeof(double)))) != 0;
    nonzeros += found;
  }
  double* corner;
  Index step;
  Index& nonzeros;
};

class MatrixReader {
 public:
  explicit MatrixReader(const Source& source)
      : source_(source), size_(source.options.block_size.value_or(default_block_size)) {
    std::tie(rows_, cols_) = source.stated_shape();
    blocks_ = list_records(source, matrix_sequence);
    check_blocks();
    const Extent share = source.team.share_of(ceil_div(rows_, size_));
    band_ = {std::min(rows_, share.begin * size_), std::min(rows_, share.end * size_)};
    std::erase_if(blocks_,
                  [&](const SequenceRecord& block) { return block.key[0] <= share.begin || block.key[0] > share.end; });
  }

  Band read() {
    Index nonzeros = 0;
    std::optional<Matrix> x = read_sparse(nonzeros);
    if (!x) x = read_dense(nonzeros);
    nonzeros = source_.team.sum(nonzeros);
    if (source_.options.nnz.value_or(nonzeros) != nonzeros)
      source_.fail(
          fmt::format("it has {} non-zeros, but the call or the .mtd file says {}: a part may be missing or cut short",
                      nonzeros, *source_.options.nnz));
    return {std::move(*x), band_.begin, rows_};
  }

 private:
  Index top_of(const SequenceRecord& block) const { return (block.key[0] - 1) * size_ - band_.begin; }
  Index left_of(const SequenceRecord& block) const { return (block.key[1] - 1) * size_; }

  void check_blocks() {
    const auto fits = [&](Index number, Index size, Index all) {
      return number >= 1 && number <= ceil_div(all, size_) && size == std::min(size_, all - (number - 1) * size_);
    };
    std::erase_if(
        blocks_, [](const SequenceRecord& block) { return block.rows * block.cols == 0 && block.content.size() == 1; });
    for (std::size_t i = 0; i < blocks_.size(); ++i) {
      const SequenceRecord& block = blocks_[i];
      const bool repeats = i > 0 && std::ranges::equal(block.key, blocks_[i - 1].key);
      if (!repeats && fits(block.key[0], block.rows, rows_) && fits(block.key[1], block.cols, cols_)) continue;
      source_.files[block.file].fail_at_byte(
          block.content.begin,
          repeats ? fmt::format("the block ({}, {}) occurs twice", block.key[0], block.key[1])
                  : fmt::format("the block ({}, {}) of {} x {} does not fit a {} x {} matrix in blocks of {}: check "
                                "rows, cols and rows_in_block",
                                block.key[0], block.key[1], block.rows, block.cols, rows_, cols_, size_));
    }
  }

  // Calls `visit(r, c, value)` for each non-zero, with one thread for each row of blocks.
  template <class Visit>
  void for_each_nonzero(const Visit& visit) const {
    std::vector<Index> cuts;
    for (Index i = 0; i <= std::ssize(blocks_); ++i)
      if (i == 0 || i == std::ssize(blocks_) || blocks_[i].key[0] != blocks_[i - 1].key[0]) cuts.push_back(i);
    parallel_each_in_order(std::ssize(cuts) - 1, [&](Index row) {
      for (Index i = cuts[row]; i < cuts[row + 1]; ++i) {
        const auto shifted = [&, top = top_of(blocks_[i]), left = left_of(blocks_[i])](Index r, Index c, double value) {
          visit(top + r, left + c, value);
        };
        read_block(source_, blocks_[i], NonzeroSink<decltype(shifted)>{shifted});
      }
    });
  }

  std::optional<Matrix> read_sparse(Index& nonzeros) const {
    double estimate = 0;
    for (const SequenceRecord& block : blocks_) estimate += static_cast<double>(block.content.size()) / 16;
    if (source_.options.nnz) estimate = std::min(estimate, static_cast<double>(*source_.options.nnz));
    if (!Matrix::prefers_sparse(band_.size(), cols_, estimate)) return std::nullopt;
    CsrFiller filler(band_.size());
    for_each_nonzero([&](Index r, Index /*c*/, double /*value*/) { filler.count(r); });
    nonzeros = filler.counted();
    if (!Matrix::prefers_sparse(band_.size(), cols_, static_cast<double>(nonzeros))) return std::nullopt;
    filler.make_room();
    for_each_nonzero([&](Index r, Index c, double value) { filler.put(r, c, value); });
    return filler.finish(cols_);
  }

  Matrix read_dense(Index& nonzeros) const {
    Matrix x = Matrix::dense_zeros(band_.size(), cols_);
    double* cells = x.mutable_cells();
    std::atomic<Index> total = 0;
    parallel_each_in_order(std::ssize(blocks_), [&](Index i) {
      Index found = 0;
      read_block(source_, blocks_[i],
                 DenseSink{cells + top_of(blocks_[i]) * cols_ + left_of(blocks_[i]), cols_, found});
      total += found;
    });
    nonzeros = total;
    return x;
  }

  const Source& source_;
  Index size_;
  Index rows_ = 0;
  Index cols_ = 0;
  Extent band_;
  std::vector<SequenceRecord> blocks_;
};

class MatrixWriter {
 public:
  MatrixWriter(const Matrix& x, const Sink& sink) : x_(x), sink_(sink), size_(*sink.options.block_size) {}

  // Readers take any kind of block for any content, so all are dense. A large one is made in several slabs.
  void write_dense() const {
    const Index height = std::min(size_, x_.rows());
    const Index slab_rows = std::clamp<Index>(cells_per_piece / std::min(size_, x_.cols()), 1, height);
    const Index slabs_per_block = ceil_div(height, slab_rows);
    const Index across = ceil_div(x_.cols(), size_);
    const Index slabs = ceil_div(x_.rows(), size_) * across * slabs_per_block;
    const Index per_piece = ceil_div(cells_per_piece / 2, slab_rows * std::min(size_, x_.cols()));
    sink_.file.expect(x_.size() * Index{sizeof(double)});
    sink_.file.write_pieces(ceil_div(slabs, per_piece), [&](Index i, OutputPiece& piece) {
      for (Index slab = i * per_piece; slab < std::min(slabs, (i + 1) * per_piece); ++slab) {
        const Index block = slab / slabs_per_block;
        add_slab(piece, block / across, block % across, slab % slabs_per_block * slab_rows, slab_rows);
      }
    });
  }

  // Empty blocks are left out.
  void write_sparse() const {
    const Csr& csr = x_.csr();
    sink_.file.write_pieces(ceil_div(x_.rows(), size_), [&](Index block_row, OutputPiece& piece) {
      const Extent rows = extent_of(block_row, x_.rows());
      const std::vector<BlockCell> cells = cells_by_block(csr, rows);
      for (auto first = cells.begin(); first != cells.end();) {
        const Index block_col = first->col / size_;
        const auto last =
            std::find_if(first, cells.end(), [&](BlockCell cell) { return cell.col >= (block_col + 1) * size_; });
        add_sparse_block(piece, block_row, block_col, {first, last});
        first = last;
      }
    });
  }

  void write_empty() const {
    OutputPiece piece;
    const Index start = begin_record(piece, {1, 1}, std::min(size_, *sink_.options.rows), std::min(size_, x_.cols()));
    piece.add_big_endian(BlockKind::Empty);
    end_record(piece, start);
    sink_.file.write(piece.bytes());
  }

 private:
  struct BlockCell {
    std::int32_t row;  // Within the block.
    Column col;
    double value;
  };

  Extent extent_of(Index block, Index all) const { return {block * size_, std::min(all, (block + 1) * size_)}; }

  Index begin_block(OutputPiece& piece, Index block_row, Index block_col, BlockKind kind) const {
    const Index start = begin_record(piece, {sink_.first_row / size_ + block_row + 1, block_col + 1},
                                     extent_of(block_row, x_.rows()).size(), extent_of(block_col, x_.cols()).size());
    piece.add_big_endian(kind);
    return start;
  }

  void add_slab(OutputPiece& piece, Index block_row, Index block_col, Index first, Index count) const {
    const Extent rows = extent_of(block_row, x_.rows());
    const Extent cols = extent_of(block_col, x_.cols());
    const Index row_bytes = cols.size() * Index{sizeof(double)};
    if (first == 0)
      end_record(piece, begin_block(piece, block_row, block_col, BlockKind::Dense), rows.size() * row_bytes);
    for (Index r = rows.begin + first; r < std::min(rows.end, rows.begin + first + count); ++r) {
      char* to = piece.extend(row_bytes);
      for (const double cell : std::span(x_.row(r) + cols.begin, cols.size())) {
        const auto bits = swap_bytes(std::bit_cast<std::uint64_t>(cell));
        to = static_cast<char*>(std::memcpy(to, &bits, sizeof bits)) + sizeof bits;
      }
    }
  }

  // A counting sort, unless there are far more blocks than cells.
  std::vector<BlockCell> cells_by_block(const Csr& csr, Extent rows) const {
    std::vector<BlockCell> cells(csr.starts[rows.end] - csr.starts[rows.begin]);
    const auto size = static_cast<std::uint32_t>(size_);
    const bool counts = ceil_div(x_.cols(), size_) < 16 * std::ssize(cells);
    const auto bucket = [&](Column col) { return counts ? static_cast<std::uint32_t>(col) / size : 0; };
    std::vector<Index> next(counts ? ceil_div(x_.cols(), size_) : 1);
    for (Index i = csr.starts[rows.begin]; i < csr.starts[rows.end]; ++i) ++next[bucket(csr.columns[i])];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), Index{0});
    for (Index r = rows.begin; r < rows.end; ++r)
      for (Index i = csr.starts[r]; i < csr.starts[r + 1]; ++i)
        cells[next[bucket(csr.columns[i])]++] = {static_cast<std::int32_t>(r - rows.begin), csr.columns[i],
                                                 csr.values[i]};
    if (!counts) std::ranges::stable_sort(cells, {}, [&](BlockCell cell) { return cell.col / size_; });
    return cells;
  }

  void add_sparse_block(OutputPiece& piece, Index block_row, Index block_col, std::span<const BlockCell> cells) const {
    const Index rows = extent_of(block_row, x_.rows()).size();
    const Extent cols = extent_of(block_col, x_.cols());
    const bool ultra = std::ssize(cells) < rows;
    const Index start = begin_block(piece, block_row, block_col, ultra ? BlockKind::UltraSparse : BlockKind::Sparse);
    if (!ultra && has_long_count(rows, cols.size())) piece.add_big_endian<std::int32_t>(0);
    piece.add_big_endian(static_cast<std::int32_t>(cells.size()));
    const auto add_cell = [&](BlockCell cell) {
      if (ultra) piece.add_big_endian(cell.row);
      if (!ultra || cols.size() > 1) piece.add_big_endian(static_cast<std::int32_t>(cell.col - cols.begin));
      piece.add_big_endian(cell.value);
    };
    if (ultra) std::ranges::for_each(cells, add_cell);
    auto first = cells.begin();
    for (Index r = 0; r < rows && !ultra; ++r) {
      const auto last = std::find_if(first, cells.end(), [r](BlockCell cell) { return cell.row != r; });
      piece.add_big_endian(static_cast<std::int32_t>(last - first));
      std::for_each(std::exchange(first, last), last, add_cell);
    }
    end_record(piece, start);
  }

  const Matrix& x_;
  const Sink& sink_;
  Index size_;
};

}  // namespace

Band read_binary_matrix(const Source& source) { return MatrixReader(source).read(); }

void write_binary(const Matrix& x, const Sink& sink) {
  if (x.rows() > 0 && sink.first_row % *sink.options.block_size != 0)
    throw std::logic_error("a band starts within a block");
  write_sequence_header(sink.file, matrix_sequence);
  const Matrix compact = x.is_dense() ? x.in_best_format() : x;
  const MatrixWriter writer(compact, sink);
  if (sink.options.nnz == 0 && sink.team.leads()) writer.write_empty();
  if (x.nonzeros() > 0) compact.is_dense() ? writer.write_dense() : writer.write_sparse();
}

}  // namespace hoplop::io
