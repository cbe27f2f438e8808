#include "mpi_backend/blocked/blocked.hpp"

#include <optional>

#include "mpi_backend/blocked/limits.hpp"
#include "mpi_backend/blocked/usage.hpp"
#include "mpi_backend/transport/parcels.hpp"
#include "runtime/cell/cellwise.hpp"

namespace hoplop::mpi {
namespace {

Matrix for_every_rank(const Matrix& band, const Layout& layout, Region region, bool sparse) {
  const Index across = length_along(other(layout.axis), band);
  return move_cells(
      band, [&](int r) { return layout.region(r, across); }, [&](int /*unused*/) { return region; }, sparse);
}

Matrix concatenate(const Matrix& band, const Layout& layout, bool sparse) {
  const Index across = length_along(other(layout.axis), band);
  const Region all = region_with(layout.axis, {0, layout.length()}, {0, across});
  if (sparse || (layout.axis == Axis::Cols && across > 1)) return for_every_rank(band, layout, all, sparse);
  Matrix result = Matrix::uninitialized(all.rows.size(), all.cols.size());
  double* cells = result.mutable_cells();
  if (band.size() > 0) expand_rows(band, {0, band.rows()}, cells + layout.own().begin * across);
  world::concatenate(world::bytes_of(cells, 0).data(), across * sizeof(double), layout.cuts);
  return result;
}

// Every rank changes the mutable members at the same points, so they agree on what is cached.
struct Blocked final : RemoteCells {
  Blocked(Matrix own, Layout cuts) : band(std::move(own)), layout(std::move(cuts)) {
    const auto sums = world::meet(
        {static_cast<double>(band.stored_cells()), static_cast<double>(band.is_sparse() ? band.size() : -band.size())});
    stored = static_cast<Index>(sums[0]);
    sparse = sums[1] > 0;
  }

  Matrix fetch() const override {
    if (replica) return *replica;
    count_use("RepMat");
    Matrix result = concatenate(band, layout, sparse);
    if (8 * static_cast<double>(stored) <= broadcast_limit()) replica = result;
    return result;
  }
  Matrix fetch_corner(Index rows, Index cols) const override {
    return for_every_rank(band, layout, {{0, rows}, {0, cols}}, sparse);
  }
  bool is_sparse() const override { return sparse; }
  Index stored_cells() const override { return stored; }

  Matrix band;
  Layout layout;
  Index stored = 0;
  bool sparse = false;
  // A loop may want an unchanged operand whole, or lined up with another matrix, on every step.
  mutable std::optional<Matrix> replica;
  mutable std::optional<std::pair<Layout, Matrix>> regrouped;
};

const Blocked& blocked(const Matrix& x) { return static_cast<const Blocked&>(x.remote()); }

Matrix relay(Matrix x, Layout layout) {
  Matrix band = band_of(std::move(x), layout);
  return from_bands(std::move(band), std::move(layout));
}

Matrix add_in_pairs(std::vector<Matrix> parts) {
  for (std::size_t step = 1; step < parts.size(); step *= 2)
    for (std::size_t i = 0; i + step < parts.size(); i += 2 * step)
      parts[i] = kernels::cellwise(CellOp::Add, std::move(parts[i]), std::move(parts[i + step]));
  return std::move(parts[0]);
}

}  // namespace

Matrix from_bands(Matrix band, Layout layout) {
  const Region all = region_with(layout.axis, {0, layout.length()}, {0, length_along(other(layout.axis), band)});
  check_dimensions(all.rows.size(), all.cols.size());
  if (cells_in(all) == 0) return Matrix::uninitialized(all.rows.size(), all.cols.size());
  if (cells_in(all) == 1) return concatenate(band, layout, false);  // Kernels take these for numbers.
  return {all.rows.size(), all.cols.size(), Ref<RemoteCells>(Ref<Blocked>::make(std::move(band), std::move(layout)))};
}

Matrix stack(Matrix band, Axis axis) {
  Layout layout = Layout::of_bands(axis, length_along(axis, band));
  return from_bands(std::move(band), std::move(layout));
}

Matrix scatter(const Matrix& x, Index rows, Index cols, bool sparse) {
  const Layout layout = Layout::for_shape(rows, cols);
  const auto held = [&](int r) { return Region{{r == 0 ? 0 : rows, rows}, {0, cols}}; };
  const auto wanted = [&](int r) { return layout.region(r, layout.axis == Axis::Rows ? cols : rows); };
  return from_bands(move_cells(world::is_driver() ? x : Matrix::uninitialized(0, cols), held, wanted, sparse), layout);
}

Layout layout_of(const Matrix& x) { return x.is_remote() ? blocked(x).layout : Layout::for_shape(x.rows(), x.cols()); }

Layout layout_along(Axis axis, const Matrix& x) {
  return x.is_remote() && blocked(x).layout.axis == axis ? blocked(x).layout
                                                         : Layout::even(axis, length_along(axis, x));
}

const Matrix& anchor_of(std::span<const Matrix* const> matrices) {
  const auto weight = [](const Matrix* x) { return x->is_remote() ? bytes_in(*x) : -1; };
  return *std::ranges::max(matrices, {}, weight);
}

hops::Facts facts_of(const Value& value) {
  if (!value.is_matrix() || value.matrix().is_remote()) return hops::Facts::of(value);
  const Matrix& x = value.matrix();
  if (!Matrix::prefers_sparse(x.rows(), x.cols(), 0)) return hops::Facts::dense(x.rows(), x.cols());
  return hops::Facts::matrix(x.rows(), x.cols(), static_cast<double>(x.nonzeros()));
}

Matrix part_of(Matrix x, Regions wanted) {
  if (!x.is_remote()) return cut_out(x, wanted(world::rank()));
  if (blocked(x).replica) return cut_out(*blocked(x).replica, wanted(world::rank()));
  const Layout layout = blocked(x).layout;
  const Index across = length_along(other(layout.axis), x);
  const bool sparse = blocked(x).sparse;
  Matrix band = blocked(Matrix(std::move(x))).band;
  return move_cells(
      std::move(band), [&](int r) { return layout.region(r, across); }, wanted, sparse);
}

Matrix band_of(Matrix x, const Layout& layout) {
  const Index across = length_along(other(layout.axis), x);
  const auto wanted = [&](int r) { return layout.region(r, across); };
  if (x.is_remote() && blocked(x).layout == layout) return blocked(Matrix(std::move(x))).band;
  if (!x.is_remote() || bytes_in(x) > broadcast_limit() * world::size()) return part_of(std::move(x), wanted);
  auto& cached = blocked(x).regrouped;
  if (!cached || cached->first != layout) cached.emplace(layout, part_of(x, wanted));
  return blocked(Matrix(std::move(x))).regrouped->second;
}

Matrix operand_for(Matrix x, const Layout& layout) {
  return length_along(layout.axis, x) == layout.length() ? band_of(std::move(x), layout) : whole(x);
}

void check_fits_in_one_process(const hops::Facts& x) {
  if (x.bytes() <= std::max(memory_budget(), spill_share)) return;
  throw Error(
      "this needs all of a distributed {} x {} matrix in one process, but its {} are beyond the memory budget of {}, "
      "and there is too little disk to spill to (-scratch names a folder)",
      x.rows, x.cols, describe_bytes(x.bytes()), describe_bytes(memory_budget()));
}

Matrix whole(const Matrix& x) {
  if (x.is_remote()) check_fits_in_one_process(facts_of(x));
  return x.local();
}

Matrix gather_rows(Matrix band) { return concatenate(band, Layout::of_bands(Axis::Rows, band.rows()), false); }

Matrix tidy(Matrix x) {
  if (!x.is_remote()) return x;
  if (!is_worth_distributing(bytes_in(x))) return whole(x);
  const Layout& layout = blocked(x).layout;
  if (!layout.is_lopsided() && layout.length() >= 4 * Index{world::size()}) return x;
  Layout fresh = Layout::for_shape(x.rows(), x.cols());
  if (layout.length() >= 4 * Index{world::size()}) fresh = Layout::even(layout.axis, layout.length());
  return blocked(x).sparse && fresh.axis == layout.axis && fresh.axis == Axis::Rows ? balance(std::move(x))
                                                                                    : relay(std::move(x), fresh);
}

Matrix balance(Matrix x) {
  if (!x.is_remote() || !blocked(x).sparse || blocked(x).layout.axis != Axis::Rows) return x;
  const Matrix& band = blocked(x).band;
  const auto work_before = [&](Index r) { return 2 * r + (band.is_sparse() ? band.csr().starts[r] : r * band.cols()); };
  const Layout work = Layout::of_bands(Axis::Rows, work_before(band.rows()));
  const Index share = work.length() / world::size();
  bool is_even = true;
  for (int r = 0; r < world::size(); ++r) is_even &= work.band(r).size() <= share + share / 16;
  if (is_even) return x;
  // Each cut is found by the rank that holds that point of the work.
  std::vector<double> cuts(world::size() + 1);
  for (int k = 1; k < world::size(); ++k) {
    if (work.owner_of(k * share) != world::rank()) continue;
    const auto is_early = [&](Index r) { return work.own().begin + work_before(r) < k * share; };
    const Index row = count_early(band.rows(), is_early);
    cuts[k] = static_cast<double>(blocked(x).layout.own().begin + row);
  }
  world::add_up(cuts);
  cuts.back() = static_cast<double>(x.rows());
  return relay(std::move(x), {Axis::Rows, {cuts.begin(), cuts.end()}});
}

Matrix sum_of_parts(Matrix part) {
  count_use("Aggregate");
  const double dense_bytes = 8 * static_cast<double>(part.size());
  const bool is_small = !Matrix::prefers_sparse(part.rows(), part.cols(), 0);
  if (dense_bytes <= broadcast_limit() && (is_small || world::sum(part.is_sparse()) == 0)) {
    world::add_up({part.mutable_cells(), static_cast<std::size_t>(part.size())});
    return part;
  }
  const Layout layout = Layout::for_shape(part.rows(), part.cols());
  std::vector<Matrix> bands;
  for (int r = 0; r < world::size(); ++r)
    bands.push_back(cut_out(part, layout.region(r, length_along(other(layout.axis), part))));
  part = {};
  return tidy(balance(from_bands(add_in_pairs(exchange(std::move(bands))), layout)));
}

Range range_of(const Matrix& x) {
  if (!x.is_remote()) return x.range();
  return world::combined(blocked(x).band.range(), [](Range& all, const Range& more) { all.include(more); });
}

}  // namespace hoplop::mpi
