#include "runtime/neural/pooling.hpp"

#include <algorithm>

#include "runtime/base/parallel.hpp"
#include "runtime/neural/runs.hpp"

namespace hoplop::kernels {
namespace {

// Some planes that are pooled together, and where they lie in the images and in the pooled result.
struct Group {
  Runs runs;
  Extent cells;
  Extent stops;
};

// Groups are small enough to stay in cache between the steps of a kernel.
void for_each_group(Index images, const Windows& windows, FunctionRef<void(const Group&)> visit) {
  const Buffer<TapRun> runs = tap_runs(windows, {0, windows.down.stops()});
  const Index plane = windows.plane(), stops = windows.stops(), size = std::max(Index{1}, 2048 / plane);
  parallel_for(images * windows.channels, grain_for(plane + stops), [&](Extent part) {
    for (Index first = part.begin; first < part.end; first += size) {
      const Index last = std::min(first + size, part.end);
      visit({{{runs.begin(), runs.end()}, windows.across.stride, last - first, plane, 0, stops},
             {first * plane, last * plane},
             {first * stops, last * stops}});
    }
  });
}

void find_maxima(const Group& group, const double* cells, double* out) {
  std::fill_n(out, group.stops.size(), -infinity);
  gather_taps(group.runs, Combine::Max, cells, out);
}

void divide_by_taps(const Windows& windows, const double* from, Index count, double* to) {
  std::transform(from, from + count, to, [taps = static_cast<double>(windows.taps())](double x) { return x / taps; });
}

void add_to_winners(const Group& group, const double* cells, const double* gradient, double* out) {
  Buffer<double> maxima(group.stops.size()), winners(group.stops.size());
  find_maxima(group, cells, maxima.data());
  std::fill(winners.begin(), winners.end(), -1.0);  // Stays for a window that sees only padding.
  find_winners(group.runs, cells, maxima.data(), winners.data());
  for (Index i = 0; i < winners.size(); ++i)
    if (winners[i] >= 0) out[static_cast<Index>(winners[i])] += gradient[i];
}

}  // namespace

Matrix pool(Pooling how, const Matrix& images, const Windows& windows) {
  expect_images(images, windows);
  const Matrix x = images.dense();
  Matrix result = Matrix::uninitialized(x.rows(), windows.channels * windows.stops());
  double* pooled = result.mutable_cells();
  for_each_group(x.rows(), windows, [&](const Group& group) {
    const double* cells = x.cells() + group.cells.begin;
    double* out = pooled + group.stops.begin;
    if (how == Pooling::Max) return find_maxima(group, cells, out);
    std::fill_n(out, group.stops.size(), 0.0);
    gather_taps(group.runs, Combine::Add, cells, out);
    divide_by_taps(windows, out, group.stops.size(), out);
  });
  return result;
}

Matrix pooling_gradient(Pooling how, const Matrix& images, const Matrix& gradient, const Windows& windows) {
  expect_images(images, windows);
  expect_shape(gradient, images.rows(), windows.channels * windows.stops(), "the gradient");
  const Matrix x = how == Pooling::Max ? images.dense() : images, of_stops = gradient.dense();
  Matrix result = Matrix::uninitialized(x.rows(), x.cols());
  double* of_cells = result.mutable_cells();
  for_each_group(x.rows(), windows, [&](const Group& group) {
    const double* incoming = of_stops.cells() + group.stops.begin;
    double* out = of_cells + group.cells.begin;
    std::fill_n(out, group.cells.size(), 0.0);
    if (how == Pooling::Max) return add_to_winners(group, x.cells() + group.cells.begin, incoming, out);
    Buffer<double> shares(group.stops.size());
    divide_by_taps(windows, incoming, shares.size(), shares.data());
    scatter_taps(group.runs, shares.data(), out);
  });
  return result;
}

}  // namespace hoplop::kernels
