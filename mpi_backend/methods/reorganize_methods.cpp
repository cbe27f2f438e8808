#include "mpi_backend/methods/method.hpp"
#include "runtime/reorganize/lines.hpp"
#include "runtime/reorganize/reshape.hpp"
#include "runtime/reorganize/transpose.hpp"

namespace hoplop::mpi {
namespace {

using Gives = Method::Gives;

// Bands of rows become bands of columns, so nothing travels.
Value transpose(Call& call) {
  const Layout layout = layout_of(call.matrix(0));
  return from_bands(kernels::transpose(band_of(call.take_matrix(0), layout)), layout.transposed());
}

Value reverse(Call& call) {
  const Layout layout = layout_of(call.matrix(0));
  if (layout.axis == Axis::Cols) return line_by_line<Axis::Cols>(call);
  const Index rows = layout.length(), cols = call.matrix(0).cols();
  const auto mirrored = [&](int r) {
    return Region{{rows - layout.band(r).end, rows - layout.band(r).begin}, {0, cols}};
  };
  return from_bands(kernels::reverse_rows(part_of(call.take_matrix(0), mirrored)), layout);
}

// The last `shift` rows come first, and then the others.
Value roll(Call& call) {
  const Matrix& x = call.matrix(0);
  const Layout layout = layout_of(x);
  if (layout.axis == Axis::Cols) return line_by_line<Axis::Cols>(call);
  const Index rows = x.rows(), shift = (call.integer(1) % rows + rows) % rows;
  const auto fetch = [&](Extent new_rows, Index moved_by) {
    return part_of(x, [&](int r) {
      return Region{shifted(overlap(layout.band(r), new_rows), -moved_by), {0, x.cols()}};
    });
  };
  return from_bands(bind(Axis::Rows, {fetch({0, shift}, shift - rows), fetch({shift, rows}, shift)}), layout);
}

Value diagonal(Call& call) {
  const Matrix& x = call.matrix(0);
  const bool is_column = x.cols() == 1;
  if (!is_column && x.rows() != x.cols()) call.refuse_shapes();
  const Layout layout = is_column ? layout_along(Axis::Rows, x) : layout_of(x);
  const Matrix band = band_of(x, layout);
  const Extent own = layout.own();
  if (is_column) return from_bands(kernels::diagonal_matrix(band, x.rows(), own.begin), layout);
  const Matrix cells = layout.axis == Axis::Rows ? kernels::diagonal_of(band, own.begin)
                                                 : kernels::diagonal_of(cut_out(band, {own, {0, own.size()}}));
  return from_bands(cells, {Axis::Rows, layout.cuts});
}

Value triangle(Call& call) {
  const Layout layout = layout_along(Axis::Rows, call.matrix(0));
  const kernels::Triangle which{call.name() == "lower.tri", call.flag(1), call.flag(2)};
  return from_bands(kernels::triangle_of(band_of(call.take_matrix(0), layout), which, layout.own().begin), layout);
}

// 1 for each line across the bands that some rank finds occupied, as a column.
Matrix occupied_lines(const Matrix& band, Axis axis) {
  Matrix flags = Matrix::dense_zeros(length_along(axis, band), 1);
  double* cells = flags.mutable_cells();
  if (band.size() > 0)
    for (const Index line : axis == Axis::Rows ? kernels::occupied_rows(band) : kernels::occupied_columns(band))
      cells[line] = 1;
  world::add_up({cells, static_cast<std::size_t>(flags.size())});
  return flags;
}

// Lines that lie whole on the ranks are dropped there, and the new positions are a prefix sum. For lines across the
// bands, every rank applies the same selection.
Value remove_empty(Call& removal) {
  const Index rows = removal.matrix(0).rows(), cols = removal.matrix(0).cols();
  const Axis margin = removal.text(1) == "rows" ? Axis::Rows : Axis::Cols;
  const Matrix* select = removal.optional_matrix(2);
  if ((margin == Axis::Cols && removal.text(1) != "cols") ||
      (select && !(select->is_vector() && select->size() == length_along(margin, removal.matrix(0)))))
    removal.refuse_shapes();
  const bool keeps_one = removal.flag(3);
  const Layout layout = layout_of(removal.matrix(0));
  removal.values()[3] = false;
  removal.split(0, layout);
  if (margin != layout.axis)
    removal.values()[2] = select ? whole(*select) : occupied_lines(removal.matrix(0), margin);
  else if (select)
    removal.split(2, {select->cols() == 1 ? Axis::Rows : Axis::Cols, layout.cuts});
  const bool is_idle = margin == layout.axis && layout.own().size() == 0;
  Matrix kept = stack(is_idle ? removal.take_matrix(0) : std::move(removal.run_kernel().matrix()), layout.axis);
  if (kept.size() > 0 || !keeps_one) return tidy(std::move(kept));
  return margin == Axis::Rows ? Matrix::zeros(1, cols) : Matrix::zeros(rows, 1);
}

Method choose_for_removal(const Situation& now) {
  const bool is_along = (now.text(1) == "cols") == (now.axis_of(0) == Axis::Cols);
  return {is_along ? "Select and prefix sum" : "Broadcast the selection", remove_empty, Gives::BySize};
}

constexpr Form forms[] = {
    {"t", {"Transpose in place", transpose}},
    {"rev", {"Mirror", reverse}},
    {"roll", {"Rotate", roll}},
    {"diag", {"Diagonal", diagonal}},
    {"lower.tri,upper.tri", {"Triangle", triangle}},
    {.names = "removeEmpty", .choose = choose_for_removal},
};

}  // namespace

std::span<const Form> reorganize_forms() { return forms; }

}  // namespace hoplop::mpi
