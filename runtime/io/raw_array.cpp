#include "runtime/io/raw_array.hpp"

#include <algorithm>

#include "runtime/io/assemble.hpp"

namespace hoplop::io {
namespace {

Index rows_per_piece(Index cols) { return ceil_div(piece_bytes / Index{sizeof(double)}, std::max<Index>(cols, 1)); }

}  // namespace

std::pair<Index, Index> shape_as_matrix(const Source& source, std::span<const Index> dimensions) {
  const Index rows = dimensions.empty() ? 1 : dimensions[0];
  Index cols = 1;
  double cells = 1;
  for (std::size_t i = 0; i < dimensions.size(); ++i) {
    cells *= static_cast<double>(std::max<Index>(dimensions[i], 1));
    if (dimensions[i] < 0 || cells > 0x1p56) source.fail("its header claims more than 2^56 cells: it is damaged");
    if (i > 0) cols *= dimensions[i];
  }
  source.check_rows(rows);
  source.check_cols(cols);
  return {rows, cols};
}

Band read_array(const Source& source, Index rows, Index cols, Index step, FunctionRef<void(Extent, double*)> read) {
  const Extent band = source.team.share_of(rows);
  if (cols == 0) return {Matrix::uninitialized(band.size(), 0), band.begin, rows};
  const Index height = round_up(rows_per_piece(cols), step);
  std::vector<Extent> parts;
  for (Index r = band.begin; r < band.end; r = round_up(r + 1, height))
    parts.push_back({r - band.begin, std::min(band.end, round_up(r + 1, height)) - band.begin});
  Matrix x = assemble_rows(parts, cols, [&](Index i, double* cells) {
    read({band.begin + parts[i].begin, band.begin + parts[i].end}, cells);
  });
  return {std::move(x), band.begin, rows};
}

void write_array(const Matrix& x, const Sink& sink, Index offset) {
  if (x.size() == 0) return;
  const Index row_bytes = x.cols() * Index{sizeof(double)};
  sink.file.seek(offset + sink.first_row * row_bytes);
  sink.file.expect(x.rows() * row_bytes);
  if (x.is_dense())
    return sink.file.write({reinterpret_cast<const char*>(x.cells()), static_cast<std::size_t>(x.rows() * row_bytes)});
  const Index height = rows_per_piece(x.cols());
  sink.file.write_pieces(ceil_div(x.rows(), height), [&](Index i, OutputPiece& piece) {
    const Extent rows{i * height, std::min(x.rows(), (i + 1) * height)};
    expand_rows(x, rows, reinterpret_cast<double*>(piece.extend(rows.size() * row_bytes)));
  });
}

}  // namespace hoplop::io
