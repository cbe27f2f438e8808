// Each of these is a matrix product with a table of patches, which has a row for each tap of each channel and a
// column for each stop. The table is made for one tile of the batch at a time, so that it stays in cache.
#include "runtime/neural/convolution.hpp"

#include <algorithm>
#include <vector>

#include "runtime/base/parallel.hpp"
#include "runtime/neural/runs.hpp"
#include "runtime/product/dense_product.hpp"
#include "runtime/product/gemm.hpp"
#include "runtime/reorganize/transpose.hpp"

namespace hoplop::kernels {
namespace {

// A band of rows of stops in one large image, or all stops of several small ones.
struct Tile {
  Extent images;
  Index band;
  Extent stops;

  Index cols() const { return images.size() * stops.size(); }
};

class Tiling {
 public:
  Tiling(const Windows& windows, Index images, Index filters) : windows_(windows), images_(images), filters_(filters) {
    const Index rows = windows.down.stops(), width = windows.across.stops();
    const Index wanted_stops = std::max(Index{192}, (Index{1} << 16) / patch_size());
    const Index height = ceil_div(rows, ceil_div(rows, ceil_div(wanted_stops, width)));
    band_stops_ = height * width;
    group_size_ = std::clamp(64 / windows.stops(), Index{1}, ceil_div(images, 2));
    check_dimensions(patch_size(), table_step());
    for (Index top = 0; top < rows; top += height)
      runs_.push_back(tap_runs(windows, {top, std::min(top + height, rows)}));
  }

  Index groups() const { return ceil_div(images_, group_size_); }
  Index bands() const { return static_cast<Index>(runs_.size()); }
  Index count() const { return groups() * bands(); }
  // Products do many multiplications in the time of one simple cell operation.
  Index grain() const { return grain_for(table_size() * ceil_div(filters_, 16)); }

  Tile tile(Index number) const {
    const Index first = number / bands() * group_size_, band = number % bands();
    return {{first, std::min(first + group_size_, images_)},
            band,
            {band * band_stops_, std::min((band + 1) * band_stops_, windows_.stops())}};
  }

  Index patch_size() const { return windows_.channels * windows_.taps(); }
  Index table_step() const { return round_up(group_size_ * band_stops_, 8); }
  Index table_size() const { return patch_size() * table_step(); }

  Panel fill_table(const Tile& tile, const Matrix& images, Buffer<double>& table) const {
    if (windows_.down.padding > 0 || windows_.across.padding > 0) std::fill(table.begin(), table.end(), 0.0);
    for (Index i = 0; i < tile.images.size(); ++i)
      gather_taps(runs(tile, windows_.channels), Combine::Copy, images.row(tile.images.begin + i),
                  &table[i * tile.stops.size()]);
    return {table.data(), patch_size(), tile.cols(), table_step()};
  }

  // The reverse, for some channels: adds the table to their cells in the batch at `images`.
  void spread_table(const Tile& tile, Extent channels, const double* table, double* images) const {
    for (Index i = 0; i < tile.images.size(); ++i)
      scatter_taps(runs(tile, channels.size()), table + i * tile.stops.size(),
                   planes_of(images, tile.images.begin + i, channels));
  }

  double* planes_of(double* images, Index image, Extent channels) const {
    return images + (image * windows_.channels + channels.begin) * windows_.plane();
  }

  // A result or its gradient has one map of stops for each filter of each image. A tile's part of that is a product
  // with a row for each filter, and for several images it needs a copy in `room`.
  Buffer<double> make_room() const { return Buffer<double>(group_size_ > 1 ? filters_ * table_step() : 0); }

  Panel read_maps(const Tile& tile, const Matrix& maps, Buffer<double>& room) const {
    if (room.empty()) return {maps.cells() + first_stop(tile), filters_, tile.cols(), windows_.stops()};
    for_each_stop(tile, [&](Index in_maps, Index in_room) { room[in_room] = maps.cells()[in_maps]; });
    return {room.data(), filters_, tile.cols(), table_step()};
  }

  void multiply_into_maps(const Tile& tile, const Panel& a, const Panel& b, double* maps, Buffer<double>& room) const {
    if (room.empty()) return gemm(a, b, maps + first_stop(tile), windows_.stops());
    gemm(a, b, room.data(), table_step());
    for_each_stop(tile, [&](Index in_maps, Index in_room) { maps[in_maps] = room[in_room]; });
  }

 private:
  Runs runs(const Tile& tile, Index channels) const {
    const Buffer<TapRun>& all = runs_[tile.band];
    return {{all.begin(), all.end()}, windows_.across.stride, channels,
            windows_.plane(),         table_step(),           windows_.taps() * table_step()};
  }

  Index first_stop(const Tile& tile) const {
    return tile.images.begin * filters_ * windows_.stops() + tile.stops.begin;
  }

  template <class Visit>
  void for_each_stop(const Tile& tile, const Visit& visit) const {
    const Index stops = tile.stops.size(), step = table_step();
    Index in_maps = first_stop(tile);
    for (Index image = 0; image < tile.images.size(); ++image)
      for (Index filter = 0; filter < filters_; ++filter)
        for (Index stop = 0; stop < stops; ++stop) visit(in_maps++, filter * step + image * stops + stop);
  }

  const Windows& windows_;
  Index images_;
  Index filters_;
  Index band_stops_;
  Index group_size_;
  std::vector<Buffer<TapRun>> runs_;  // For each band.
};

void expect_filters(const Matrix& filters, const Windows& windows) {
  expect_shape(filters, filters.rows(), windows.channels * windows.taps(), "the matrix of filters");
  check_dimensions(filters.rows(), windows.stops());
}

}  // namespace

Matrix convolve(const Matrix& images, const Matrix& filters, const Windows& windows) {
  expect_images(images, windows);
  expect_filters(filters, windows);
  Matrix result = Matrix::uninitialized(images.rows(), filters.rows() * windows.stops());
  if (result.size() == 0) return result;
  const Matrix x = images.dense(), weights = filters.dense();
  const Tiling tiling(windows, x.rows(), weights.rows());
  double* out = result.mutable_cells();
  parallel_for(tiling.count(), tiling.grain(), [&](Extent part) {
    Buffer<double> table(tiling.table_size()), room = tiling.make_room();
    for (Index i = part.begin; i < part.end; ++i) {
      const Tile tile = tiling.tile(i);
      tiling.multiply_into_maps(tile, Panel::of(weights), tiling.fill_table(tile, x, table), out, room);
    }
  });
  return result;
}

// The transpose is summed, so that the table, which is the larger factor as a rule, is read along its rows.
Matrix convolution_filter_gradient(const Matrix& images, const Matrix& gradient, Index filter_count,
                                   const Windows& windows) {
  expect_images(images, windows);
  check_dimensions(filter_count, windows.stops());
  expect_shape(gradient, images.rows(), filter_count * windows.stops(), "the gradient");
  if (gradient.size() == 0) return Matrix::dense_zeros(filter_count, windows.channels * windows.taps());
  const Matrix x = images.dense(), maps = gradient.dense();
  const Tiling tiling(windows, x.rows(), filter_count);
  const auto sum_of = [&](Extent part) {
    Matrix sum = Matrix::uninitialized(tiling.patch_size(), filter_count);
    Buffer<double> table(tiling.table_size()), room = tiling.make_room();
    for (Index i = part.begin; i < part.end; ++i) {
      const Tile tile = tiling.tile(i);
      gemm(tiling.fill_table(tile, x, table), tiling.read_maps(tile, maps, room).transposed(), sum.mutable_cells(),
           sum.cols(), {.accumulate = i > part.begin});
    }
    return sum;
  };
  // Each task has a sum of its own, which takes some hundred stops to repay.
  const Index repaid = std::min(512 / tiling.table_step(), ceil_div(tiling.count(), 2));
  return transpose(
      parallel_reduce({0, tiling.count()}, std::max({tiling.grain(), repaid, tiling.count() / 64}), sum_of, add_into));
}

// Bands overlap in the image but channels do not, so threads share out images and sets of channels.
Matrix convolution_image_gradient(const Matrix& filters, const Matrix& gradient, const Windows& windows) {
  expect_filters(filters, windows);
  expect_shape(gradient, gradient.rows(), filters.rows() * windows.stops(), "the gradient");
  if (gradient.size() == 0) return Matrix::dense_zeros(gradient.rows(), windows.channels * windows.plane());
  Matrix result = Matrix::uninitialized(gradient.rows(), windows.channels * windows.plane());
  const Matrix weights = transpose(filters).dense(), maps = gradient.dense();
  const Tiling tiling(windows, maps.rows(), filters.rows());
  const Index set_size = std::min(windows.channels, ceil_div(288, windows.taps()));
  const Index sets = ceil_div(windows.channels, set_size);
  double* out = result.mutable_cells();
  parallel_for(tiling.groups() * sets, ceil_div(tiling.grain(), tiling.bands()), [&](Extent part) {
    Buffer<double> table(set_size * windows.taps() * tiling.table_step()), room = tiling.make_room();
    for (Index i = part.begin; i < part.end; ++i) {
      const Extent channels{i % sets * set_size, std::min((i % sets + 1) * set_size, windows.channels)};
      const Extent taps{channels.begin * windows.taps(), channels.end * windows.taps()};
      for (Index band = 0; band < tiling.bands(); ++band) {
        const Tile tile = tiling.tile(i / sets * tiling.bands() + band);
        for (Index image = tile.images.begin; band == 0 && image < tile.images.end; ++image)
          std::fill_n(tiling.planes_of(out, image, channels), channels.size() * windows.plane(), 0.0);
        gemm(Panel::of(weights).part(taps, {0, weights.cols()}), tiling.read_maps(tile, maps, room), table.data(),
             tiling.table_step());
        tiling.spread_table(tile, channels, table.data(), out);
      }
    }
  });
  return result;
}

}  // namespace hoplop::kernels
