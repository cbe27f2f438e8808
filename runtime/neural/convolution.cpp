// Each of these is a matrix product with a table of patches, which has a row for each tap of each channel and a
// column for each stop. The table is made for one band of stops at a time, so that it stays in cache.
#include "runtime/neural/convolution.hpp"

#include <algorithm>
#include <functional>
#include <vector>

#include "runtime/base/parallel.hpp"
#include "runtime/neural/runs.hpp"
#include "runtime/product/gemm.hpp"

namespace hoplop::kernels {
namespace {

class Bands {
 public:
  explicit Bands(const Windows& windows) : windows_(windows) {
    const Index rows = windows.down.stops(), width = windows.across.stops();
    const Index wanted_stops = std::max(Index{192}, (Index{1} << 16) / patch_size());
    height_ = ceil_div(rows, ceil_div(rows, ceil_div(wanted_stops, width)));
    check_dimensions(patch_size(), table_step());
    for (Index top = 0; top < rows; top += height_)
      runs_.push_back(tap_runs(windows, {top, std::min(top + height_, rows)}));
  }

  Index count() const { return static_cast<Index>(runs_.size()); }
  Index patch_size() const { return windows_.channels * windows_.taps(); }
  Index table_step() const { return round_up(height_ * windows_.across.stops(), 8); }
  Index table_size() const { return patch_size() * table_step(); }

  Extent stops(Index band) const {
    const Index size = height_ * windows_.across.stops();
    return {band * size, std::min((band + 1) * size, windows_.stops())};
  }

  Panel fill_table(Index band, const double* image, Buffer<double>& table) const {
    const bool padded = windows_.down.padding > 0 || windows_.across.padding > 0;
    const Index channel_size = windows_.taps() * table_step();
    for (Index c = 0; c < windows_.channels; ++c) {
      if (padded) std::fill_n(&table[c * channel_size], channel_size, 0.0);
      gather_taps(runs(band), Combine::Copy, image + c * windows_.plane(), &table[c * channel_size]);
    }
    return {table.data(), patch_size(), stops(band).size(), table_step()};
  }

  Runs runs(Index band) const {
    return {{runs_[band].begin(), runs_[band].end()}, windows_.across.stride, table_step()};
  }

  // The band's columns of one image's result or gradient, which has a row for each filter.
  Panel part_of(const double* maps, Index filter_count, Index band) const {
    return Panel{maps, filter_count, windows_.stops(), windows_.stops()}.part({0, filter_count}, stops(band));
  }

 private:
  const Windows& windows_;
  Index height_;  // In rows of stops.
  std::vector<Buffer<TapRun>> runs_;
};

// Products do many multiplications in the time of one simple cell operation.
Index grain_for_tables(const Bands& bands, Index filter_count) {
  return grain_for(bands.table_size() * ceil_div(filter_count, 16));
}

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
  const Bands bands(windows);
  double* out = result.mutable_cells();
  parallel_for(x.rows() * bands.count(), grain_for_tables(bands, weights.rows()), [&](Extent part) {
    Buffer<double> table(bands.table_size());
    for (Index i = part.begin; i < part.end; ++i) {
      const Index image = i / bands.count(), band = i % bands.count();
      gemm(Panel::of(weights), bands.fill_table(band, x.row(image), table),
           out + image * result.cols() + bands.stops(band).begin, windows.stops());
    }
  });
  return result;
}

Matrix convolution_filter_gradient(const Matrix& images, const Matrix& gradient, Index filter_count,
                                   const Windows& windows) {
  expect_images(images, windows);
  check_dimensions(filter_count, windows.stops());
  expect_shape(gradient, images.rows(), filter_count * windows.stops(), "the gradient");
  if (gradient.size() == 0) return Matrix::dense_zeros(filter_count, windows.channels * windows.taps());
  const Matrix x = images.dense(), maps = gradient.dense();
  const Bands bands(windows);
  const Index items = x.rows() * bands.count();
  const auto sum_of = [&](Extent part) {
    Matrix sum = Matrix::uninitialized(filter_count, bands.patch_size());
    Buffer<double> table(bands.table_size());
    for (Index i = part.begin; i < part.end; ++i) {
      const Index image = i / bands.count(), band = i % bands.count();
      gemm(bands.part_of(maps.row(image), filter_count, band), bands.fill_table(band, x.row(image), table).transposed(),
           sum.mutable_cells(), sum.cols(), {.accumulate = i > part.begin});
    }
    return sum;
  };
  const auto add = [](Matrix& total, const Matrix& more) {
    double* cells = total.mutable_cells();
    std::transform(cells, cells + total.size(), more.cells(), cells, std::plus());
  };
  return parallel_reduce({0, items}, std::max(grain_for_tables(bands, filter_count), items / 64), sum_of, add);
}

// Bands overlap in the image but channels do not, so threads share out images and groups of channels.
Matrix convolution_image_gradient(const Matrix& filters, const Matrix& gradient, const Windows& windows) {
  expect_filters(filters, windows);
  expect_shape(gradient, gradient.rows(), filters.rows() * windows.stops(), "the gradient");
  if (gradient.size() == 0) return Matrix::dense_zeros(gradient.rows(), windows.channels * windows.plane());
  Matrix result = Matrix::uninitialized(gradient.rows(), windows.channels * windows.plane());
  const Matrix weights = filters.dense(), maps = gradient.dense();
  const Bands bands(windows);
  const Index group_size = std::min(windows.channels, ceil_div(144, windows.taps()));
  const Index groups = ceil_div(windows.channels, group_size), channel_size = windows.taps() * bands.table_step();
  double* out = result.mutable_cells();
  parallel_for(maps.rows() * groups, ceil_div(grain_for_tables(bands, weights.rows()), bands.count()),
               [&](Extent part) {
                 Buffer<double> table(group_size * channel_size);
                 for (Index i = part.begin; i < part.end; ++i) {
                   const Index image = i / groups, first = i % groups * group_size;
                   const Index channels = std::min(group_size, windows.channels - first);
                   const Extent taps{first * windows.taps(), (first + channels) * windows.taps()};
                   double* planes = out + image * result.cols() + first * windows.plane();
                   std::fill_n(planes, channels * windows.plane(), 0.0);
                   for (Index band = 0; band < bands.count(); ++band) {
                     gemm(Panel::of(weights).part({0, weights.rows()}, taps).transposed(),
                          bands.part_of(maps.row(image), weights.rows(), band), table.data(), bands.table_step());
                     for (Index c = 0; c < channels; ++c)
                       scatter_taps(bands.runs(band), &table[c * channel_size], planes + c * windows.plane());
                   }
                 }
               });
  return result;
}

}  // namespace hoplop::kernels
