#include "mpi_backend/blocked/rectangles.hpp"

#include "mpi_backend/blocked/limits.hpp"
#include "mpi_backend/blocked/usage.hpp"
#include "mpi_backend/transport/parcels.hpp"
#include "runtime/reorganize/bind.hpp"

namespace hoplop::mpi {
namespace {

// Whole rows go from the sender's piece straight into the result; anything else passes through a round's buffers.
class DenseMove {
 public:
  DenseMove(const Matrix& piece, Regions held, Regions wanted)
      : piece_(piece),
        held_(held),
        wanted_(wanted),
        have_(held(world::rank())),
        want_(wanted(world::rank())),
        result_(Matrix::uninitialized(want_.rows.size(), want_.cols.size())),
        cells_(result_.mutable_cells()) {}

  Matrix run() && {
    Index largest = 0;
    for (int r = 0; r < world::size(); ++r) largest = std::max(largest, cells_in(wanted_(r)));
    const Index rounds = rounds_for(8 * static_cast<double>(largest), 0x1p23);
    for (Index round = 0; round < rounds; ++round) run_round(round, rounds);
    if (const Region own = overlap(have_, want_); cells_in(own) > 0)
      kernels::copy_region(piece_, relative(own, have_), place_of(own), result_.cols());
    return std::move(result_);
  }

 private:
  double* place_of(Region part) const {
    return cells_ + (part.rows.begin - want_.rows.begin) * result_.cols() + part.cols.begin - want_.cols.begin;
  }

  void run_round(Index round, Index rounds) {
    std::vector<world::Parcel> sends, receives;
    std::vector<Matrix> outgoing;
    std::vector<std::pair<Region, Matrix>> to_place;
    for (int r = 0; r < world::size(); ++r) {
      if (r == world::rank()) continue;
      if (const Region out = share_of(overlap(have_, wanted_(r)), round, rounds); cells_in(out) > 0) {
        const Matrix& part = outgoing.emplace_back(cut_out(piece_, relative(out, have_)).dense());
        sends.push_back({r, world::bytes_of(part.cells(), part.size())});
      }
      const Region in = share_of(overlap(held_(r), want_), round, rounds);
      if (cells_in(in) == 0) continue;
      const bool is_one_run = in.cols == want_.cols || in.rows.size() == 1;
      if (!is_one_run) to_place.emplace_back(in, Matrix::uninitialized(in.rows.size(), in.cols.size()));
      receives.push_back(
          {r, world::bytes_of(is_one_run ? place_of(in) : to_place.back().second.cells(), cells_in(in))});
    }
    world::transfer(sends, receives);
    for (const auto& [in, part] : to_place)
      kernels::copy_region(part, Region::all_of(part), place_of(in), result_.cols());
  }

  const Matrix& piece_;
  Regions held_, wanted_;
  Region have_, want_;
  Matrix result_;
  double* cells_;
};

Matrix move_sparse(Matrix piece, Regions held, Regions wanted) {
  const Region have = held(world::rank()), want = wanted(world::rank());
  std::vector<Matrix> tiles;
  for (int r = 0; r < world::size(); ++r) tiles.push_back(cut_out(piece, relative(overlap(wanted(r), have), have)));
  piece = {};
  tiles = exchange(std::move(tiles));
  if (cells_in(want) == 0) return Matrix::uninitialized(want.rows.size(), want.cols.size());
  std::vector<Matrix> bands, side_by_side;
  for (int r = 0; r < world::size(); ++r) {
    if (tiles[r].size() == 0) continue;
    side_by_side.push_back(std::move(tiles[r]));
    if (overlap(held(r), want).cols.end == want.cols.end)
      bands.push_back(bind(Axis::Cols, std::exchange(side_by_side, {})));
  }
  return bind(Axis::Rows, std::move(bands));
}

}  // namespace

Matrix move_cells(Matrix piece, Regions held, Regions wanted, bool sparse) {
  bool stays = true;
  for (int r = 0; r < world::size() && stays; ++r) stays = cells_in(overlap(held(r), wanted(r))) == cells_in(wanted(r));
  if (stays) return cut_out(piece, relative(wanted(world::rank()), held(world::rank())));
  count_use("Group");
  return sparse ? move_sparse(std::move(piece), held, wanted) : DenseMove(piece, held, wanted).run();
}

Matrix cut_out(const Matrix& x, Region region) {
  if (cells_in(region) == 0) return Matrix::uninitialized(region.rows.size(), region.cols.size());
  if (region == Region::all_of(x)) return x;
  return x.is_dense() && region.cols.size() == x.cols() ? x.row_view(region.rows) : kernels::slice(x, region);
}

Matrix bind(Axis axis, std::vector<Matrix> parts) {
  const auto is_empty = [&](const Matrix& part) { return length_along(axis, part) == 0; };
  if (std::ranges::all_of(parts, is_empty)) return parts.at(0);
  std::erase_if(parts, is_empty);
  if (parts.size() == 1) return std::move(parts[0]);
  return axis == Axis::Rows ? kernels::bind_rows(parts) : kernels::bind_columns(parts);
}

}  // namespace hoplop::mpi
