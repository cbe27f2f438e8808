#include "runtime/reorganize/bind.hpp"

#include <algorithm>
#include <vector>

#include "runtime/base/parallel.hpp"
#include "runtime/matrix/sparse_draft.hpp"
#include "runtime/reorganize/indexing.hpp"
#include "runtime/reorganize/pieces.hpp"

namespace hoplop::kernels {
namespace {

enum class Direction : std::uint8_t { Down, Across };

struct Layout {
  Direction direction;
  Index rows = 0;
  Index cols = 0;
  Index stored_cells = 0;

  Index length_of(const Matrix& part) const { return direction == Direction::Down ? part.rows() : part.cols(); }
  // The place of a part that starts at `offset` along the direction.
  Region region(const Matrix& part, Index offset) const {
    const Extent along{offset, offset + length_of(part)};
    return direction == Direction::Down ? Region{along, {0, cols}} : Region{{0, rows}, along};
  }
};

Layout lay_out(std::span<const Matrix> parts, Direction direction) {
  const bool down = direction == Direction::Down;
  Layout layout{direction, down ? 0 : parts[0].rows(), down ? parts[0].cols() : 0};
  for (const Matrix& part : parts) {
    if (down ? part.cols() != layout.cols : part.rows() != layout.rows)
      throw Error("{} needs matrices with equally many {}, but one is {} and another is {}", down ? "rbind" : "cbind",
                  down ? "columns" : "rows", parts[0].shape(), part.shape());
    (down ? layout.rows : layout.cols) += layout.length_of(part);
    check_dimensions(layout.rows, layout.cols);
    layout.stored_cells += part.stored_cells();
  }
  return layout;
}

// For parts whose cells simply follow one another.
Buffer<double> concatenate(std::span<Matrix> parts, Index size) {
  const Matrix first = std::move(parts[0]);
  const bool is_growing = first.owns_cells() && first.expects_writes();
  Buffer<double> cells;
  if (first.owns_cells() && first.buffer().capacity() >= size) {
    cells = first.buffer();
  } else {
    const bool has_room = 32 * static_cast<double>(size) < memory_budget();
    cells = Buffer<double>(is_growing && has_room ? std::max(size, first.size() + first.size() / 2) : size);
    copy_region(first, Region::all_of(first), cells.data(), first.cols());
  }
  cells.resize(size);
  double* to = cells.data() + first.size();
  for (const Matrix& part : parts.subspan(1)) {
    copy_region(part, Region::all_of(part), to, part.cols());
    to += part.size();
  }
  return cells;
}

// Works on a band of rows at a time, which stays in the cache until all parts have been written to it.
Buffer<double> interleave(std::span<const Matrix> parts, const Layout& layout) {
  Buffer<double> cells(layout.rows * layout.cols);
  const Index height = std::max<Index>(8, 2048 / std::max<Index>(layout.cols, 1));
  parallel_for(ceil_div(layout.rows, height), grain_for(height * layout.cols), [&](Extent bands) {
    for (Index band = bands.begin; band < bands.end; ++band) {
      const Extent rows{band * height, std::min(layout.rows, (band + 1) * height)};
      double* to = cells.data() + rows.begin * layout.cols;
      for (const Matrix& part : parts) {
        copy_region(part, {rows, {0, part.cols()}}, to, layout.cols);
        to += part.cols();
      }
    }
  });
  return cells;
}

Matrix append_to_draft(std::span<Matrix> parts, const Layout& layout) {
  Index offset = layout.length_of(parts[0]);
  Ref<SparseDraft> draft = std::move(parts[0]).into_draft();
  draft->grow(layout.rows);
  for (const Matrix& part : parts.subspan(1)) {
    const Region region = layout.region(part, offset);
    const Csr& csr = part.csr();
    for (Index r = 0; r < part.rows(); ++r)
      if (csr.row(r).size > 0) draft->write(region.rows.begin + r, region.cols, csr.row(r));
    offset += layout.length_of(part);
  }
  return {layout.rows, layout.cols, std::move(draft)};
}

Csr stack_sparse(std::span<const Matrix> parts, const Layout& layout, Index nonzeros) {
  Csr result{Buffer<Index>(layout.rows + 1), Buffer<Column>(nonzeros), Buffer<double>(nonzeros)};
  result.starts[0] = 0;
  Index row = 0;
  for (const Matrix& part : parts) {
    const Csr& csr = part.csr();
    const Index first = result.starts[row];
    parallel_for(csr.nonzeros(), 2 * cells_per_task, [&](Extent some) {
      std::copy_n(&csr.columns[some.begin], some.size(), &result.columns[first + some.begin]);
      std::copy_n(&csr.values[some.begin], some.size(), &result.values[first + some.begin]);
    });
    for (Index r = 1; r <= part.rows(); ++r) result.starts[row + r] = first + csr.starts[r];
    row += part.rows();
  }
  return result;
}

Matrix bind_sparse(std::span<Matrix> parts, const Layout& layout) {
  Index nonzeros = 0;
  for (Matrix& part : parts) {
    part = part.sparse();
    nonzeros += part.nonzeros();
  }
  const bool adds_little =
      8 * (nonzeros - parts[0].nonzeros() + layout.rows - parts[0].rows()) < nonzeros + layout.rows;
  if (parts[0].expects_writes() && adds_little) return append_to_draft(parts, layout);
  if (layout.direction == Direction::Down) return {layout.rows, layout.cols, stack_sparse(parts, layout, nonzeros)};
  return {layout.rows, layout.cols, join_pieces(layout.rows, nonzeros, [&](Index r, const auto& visit) {
            Index shift = 0;
            for (const Matrix& part : parts) {
              visit(part.csr().row(r), shift);
              shift += part.cols();
            }
          })};
}

// Short rows are dense whatever they hold. A matrix that grows from them is counted each time that it must move.
Index expected_nonzeros(std::span<const Matrix> parts, const Layout& layout) {
  const Matrix& first = parts[0];
  const bool must_move =
      first.is_dense() && first.expects_writes() && first.buffer().capacity() < layout.rows * layout.cols;
  if (!must_move || first.size() < (1 << 20) || 8 * first.size() < 7 * layout.rows * layout.cols)
    return layout.stored_cells;
  return layout.stored_cells - first.size() + first.nonzeros();
}

Matrix bind(std::span<Matrix> parts, Direction direction) {
  if (parts.empty()) return {};
  const Layout layout = lay_out(parts, direction);
  const Index rows = layout.rows, cols = layout.cols;
  const bool is_contiguous = direction == Direction::Down || rows == 1;
  Matrix result = Matrix::prefers_sparse(rows, cols, static_cast<double>(expected_nonzeros(parts, layout)))
                      ? bind_sparse(parts, layout)
                      : Matrix(rows, cols, is_contiguous ? concatenate(parts, rows * cols) : interleave(parts, layout));
  if (result.is_sparse() || is_contiguous) result.expect_writes();
  return result;
}

}  // namespace

Matrix bind_rows(std::span<Matrix> parts) { return bind(parts, Direction::Down); }
Matrix bind_columns(std::span<Matrix> parts) { return bind(parts, Direction::Across); }

}  // namespace hoplop::kernels
