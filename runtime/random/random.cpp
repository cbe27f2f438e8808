#include "runtime/random/random.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "runtime/base/error.hpp"
#include "runtime/base/parallel.hpp"
#include "runtime/random/streams.hpp"

namespace hoplop {
namespace {

// The grid of blocks, each with its own seed, is part of what a seed means.
constexpr Index block_side = 1000;

// The wanted rows of one block.
struct Block {
  Index rows;        // Of the whole block.
  Extent wanted;     // Counted from the block's top.
  Index result_row;  // Of the block's top, so it may be negative.
  Extent result_cols;
  std::int64_t seed;

  Index cols() const { return result_cols.size(); }
};

// Cuts the wanted rows into tiles, the units of parallel work. A tile is a run of blocks in one row of the grid.
class Tiling {
 public:
  Tiling(const RandomSpec& spec, Extent rows)
      : spec_(spec),
        rows_(rows),
        first_band_(rows.begin / block_side),
        bands_(ceil_div(rows.end, block_side) - first_band_),
        blocks_across_(ceil_div(spec.cols, block_side)),
        tile_width_(ceil_div(blocks_across_, ceil_div(Index{8} * thread_count(), bands_))),
        tiles_across_(ceil_div(blocks_across_, tile_width_)),
        seeders_(bands_ * tiles_across_) {
    Well seeder{Lcg(spec.seed)};
    for (Index tile = 0, block = 0; tile < seeders_.size(); ++tile) {
      for (; block < band_of(tile) * blocks_across_ + first_block_of(tile); ++block) seeder.integer();
      seeders_[tile] = seeder;
    }
  }

  Index tiles_across() const { return tiles_across_; }

  // Calls `visit(block, column of its tile)`, from left to right within a tile.
  template <class Visit>
  void for_each_block(const Visit& visit) const {
    const Index tile_cells = std::min(rows_.size(), block_side) * std::min(spec_.cols, tile_width_ * block_side);
    parallel_for(seeders_.size(), grain_for(tile_cells), [&](Extent tiles) {
      for (Index tile = tiles.begin; tile < tiles.end; ++tile) {
        const Index top = band_of(tile) * block_side, height = std::min(block_side, spec_.rows - top);
        const Extent wanted{std::max(rows_.begin - top, Index{0}), std::min(rows_.end - top, height)};
        const Index right = std::min(spec_.cols, (first_block_of(tile) + tile_width_) * block_side);
        Well seeder = seeders_[tile];
        for (Index left = first_block_of(tile) * block_side; left < right; left += block_side)
          visit(Block{height, wanted, top - rows_.begin, {left, std::min(left + block_side, right)}, seeder.integer()},
                tile % tiles_across_);
      }
    });
  }

 private:
  Index band_of(Index tile) const { return first_band_ + tile / tiles_across_; }
  Index first_block_of(Index tile) const { return tile % tiles_across_ * tile_width_; }

  const RandomSpec& spec_;
  Extent rows_;
  Index first_band_, bands_, blocks_across_, tile_width_, tiles_across_;
  Buffer<Well> seeders_;  // Each about to give the seed of its tile's first block.
};

enum class Need : std::uint8_t { Positions, Values };

// Calls `visit(row, column, value)` for the chosen cells, in the result's coordinates and in order.
template <Need need, class Visit>
void for_each_chosen(const RandomSpec& spec, const Block& block, const Visit& visit) {
  ValueStream values(spec, block.seed);
  PositionStream positions(block.rows, block.cols(), spec.sparsity, values.position_seed());
  const auto width = static_cast<std::uint32_t>(block.cols());
  const Extent wanted{block.wanted.begin * width, block.wanted.end * width};
  // Division by this reciprocal is exact for positions within a block.
  const std::uint64_t reciprocal = (std::uint64_t{1} << 40) / width + 1;
  std::array<std::uint32_t, random_batch> where;
  RandomBatch what;
  while (!positions.has_passed(wanted.end)) {
    const Index count = positions.next(where.data());
    if (need == Need::Values) values.fill(what.data(), count);
    for (Index i = 0; i < count; ++i) {
      if (where[i] < wanted.begin || where[i] >= wanted.end) continue;
      const auto row = static_cast<Index>(where[i] * reciprocal >> 40);
      visit(block.result_row + row, block.result_cols.begin + where[i] - row * width,
            need == Need::Values ? what[i] : 1.0);
    }
  }
}

void fill_every_cell(const RandomSpec& spec, const Block& block, double* result) {
  const ValueStream start(spec, block.seed);
  const Index grain = start.skips_quickly() ? grain_for(block.cols()) : block_side;
  parallel_for(block.wanted.size(), grain, [&](Extent part) {
    const Index first = block.wanted.begin + part.begin;
    ValueStream values = start;
    values.skip(first * block.cols());
    double* out = result + (block.result_row + first) * spec.cols + block.result_cols.begin;
    if (block.cols() == spec.cols) return values.fill(out, part.size() * spec.cols);
    for (Index r = 0; r < part.size(); ++r) values.fill(out + r * spec.cols, block.cols());
  });
}

Matrix dense_rows(const RandomSpec& spec, Extent rows) {
  const bool every_cell = spec.sparsity == 1;
  Matrix result = (every_cell ? Matrix::uninitialized : Matrix::dense_zeros)(rows.size(), spec.cols);
  double* cells = result.mutable_cells();
  Tiling(spec, rows).for_each_block([&](const Block& block, Index) {
    if (every_cell) return fill_every_cell(spec, block, cells);
    for_each_chosen<Need::Values>(spec, block, [&](Index r, Index c, double x) { cells[r * spec.cols + c] = x; });
  });
  return result;
}

// Draws the positions twice, to count and to fill, which needs no memory beyond the result's.
Matrix sparse_rows(const RandomSpec& spec, Extent rows) {
  const Tiling tiling(spec, rows);
  const Index across = tiling.tiles_across();
  const bool zeros_are_common = spec.density == Density::Poisson;
  auto cursors = Buffer<Index>::zeros(rows.size() * across + 1);  // For each row of each tile.
  tiling.for_each_block([&](const Block& block, Index tile) {
    const auto count = [&](Index r, Index, double x) { cursors[r * across + tile + 1] += x != 0; };
    if (zeros_are_common) return for_each_chosen<Need::Values>(spec, block, count);
    for_each_chosen<Need::Positions>(spec, block, count);
  });
  std::partial_sum(cursors.begin(), cursors.end(), cursors.begin());
  const Index stored = cursors[cursors.size() - 1];
  Csr csr{Buffer<Index>(rows.size() + 1), Buffer<Column>(stored), Buffer<double>(stored)};
  for (Index r = 0; r <= rows.size(); ++r) csr.starts[r] = cursors[r * across];
  tiling.for_each_block([&](const Block& block, Index tile) {
    for_each_chosen<Need::Values>(spec, block, [&](Index r, Index c, double x) {
      if (zeros_are_common && x == 0) return;
      const Index place = cursors[r * across + tile]++;
      csr.columns[place] = static_cast<Column>(c);
      csr.values[place] = x;
    });
  });
  csr.drop_zeros();
  return {rows.size(), spec.cols, std::move(csr)};
}

bool is_constant(const RandomSpec& spec) {
  return spec.density == Density::Uniform && spec.sparsity == 1 && spec.min == spec.max;
}

}  // namespace

void RandomSpec::check() const {
  check_dimensions(rows, cols);
  if (!(sparsity >= 0 && sparsity <= 1)) throw Error("rand needs a sparsity from 0 to 1, but it is {}", sparsity);
  if (density == Density::Poisson && !(lambda > 0 && lambda <= 1e15))
    throw Error("rand needs a lambda above 0 and up to 1e15, but it is {}", lambda);
}

double RandomSpec::nonzero_share() const {
  if (density == Density::Poisson) return sparsity * -std::expm1(-lambda);
  return density == Density::Uniform && min == 0 && max == 0 ? 0 : sparsity;
}

std::int64_t fresh_seed() {
  thread_local Well seeds = [] {
    std::random_device entropy;
    return Well(Lcg(std::int64_t{entropy()} << 16 ^ entropy()));
  }();
  return seeds.integer() & INT64_MAX;
}

Matrix kernels::random_rows(const RandomSpec& spec, Extent rows) {
  spec.check();
  const double nonzeros = spec.nonzero_share() * static_cast<double>(rows.size() * spec.cols);
  if (nonzeros == 0) return Matrix::zeros(rows.size(), spec.cols);
  if (is_constant(spec)) return Matrix::filled(rows.size(), spec.cols, spec.min);
  if (!Matrix::prefers_sparse(rows.size(), spec.cols, nonzeros)) return dense_rows(spec, rows);
  // A result that cannot fit is refused now, not after its cells have been counted.
  const double row_bytes = 2 * sizeof(Index) * static_cast<double>(rows.size());
  Allocation::make(nonzeros * (sizeof(double) + sizeof(Column)) + row_bytes, Allocation::Fill::Anything);
  return sparse_rows(spec, rows);
}

}  // namespace hoplop
