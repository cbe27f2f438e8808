#include "runtime/neural/pooling.hpp"

#include <algorithm>

#include "runtime/base/parallel.hpp"
#include "runtime/neural/runs.hpp"

namespace hoplop::kernels {
namespace {

// Pools one plane at a time.
class Pooler {
 public:
  explicit Pooler(const Windows& windows)
      : plane_(windows.plane()),
        stops_(windows.stops()),
        taps_(static_cast<double>(windows.taps())),
        storage_(tap_runs(windows, {0, windows.down.stops()})),
        runs_{{storage_.begin(), storage_.end()}, windows.across.stride, 0} {}

  void maxima(const double* plane, double* out) const {
    std::fill_n(out, stops_, -infinity);
    gather_taps(runs_, Combine::Max, plane, out);
  }

  void averages(const double* plane, double* out) const {
    std::fill_n(out, stops_, 0.0);
    gather_taps(runs_, Combine::Add, plane, out);
    divide_by_taps(out, out);
  }

  // For both gradients, `scratch` has two cells for each stop.
  void gradient_of_maxima(const double* plane, const double* gradient, double* scratch, double* out) const {
    double* winners = scratch + stops_;
    maxima(plane, scratch);
    std::fill_n(winners, stops_, -1.0);  // Stays for a window that sees only padding.
    find_winners(runs_, plane, scratch, winners);
    std::fill_n(out, plane_, 0.0);
    for (Index i = 0; i < stops_; ++i)
      if (winners[i] >= 0) out[static_cast<Index>(winners[i])] += gradient[i];
  }

  void gradient_of_averages(const double* gradient, double* scratch, double* out) const {
    divide_by_taps(gradient, scratch);
    std::fill_n(out, plane_, 0.0);
    scatter_taps(runs_, scratch, out);
  }

 private:
  void divide_by_taps(const double* from, double* to) const {
    std::transform(from, from + stops_, to, [taps = taps_](double x) { return x / taps; });
  }

  Index plane_;
  Index stops_;
  double taps_;
  Buffer<TapRun> storage_;
  Runs runs_;
};

}  // namespace

Matrix pool(Pooling how, const Matrix& images, const Windows& windows) {
  expect_images(images, windows);
  const Matrix x = images.dense();
  Matrix result = Matrix::uninitialized(x.rows(), windows.channels * windows.stops());
  double* out = result.mutable_cells();
  const Pooler pooler(windows);
  const Index plane = windows.plane(), stops = windows.stops();
  parallel_for(x.rows() * windows.channels, grain_for(plane + stops), [&](Extent part) {
    for (Index i = part.begin; i < part.end; ++i)
      (pooler.*(how == Pooling::Max ? &Pooler::maxima : &Pooler::averages))(x.cells() + i * plane, out + i * stops);
  });
  return result;
}

Matrix pooling_gradient(Pooling how, const Matrix& images, const Matrix& gradient, const Windows& windows) {
  expect_images(images, windows);
  const Index plane = windows.plane(), stops = windows.stops();
  expect_shape(gradient, images.rows(), windows.channels * stops, "the gradient");
  const Matrix x = how == Pooling::Max ? images.dense() : images, incoming = gradient.dense();
  Matrix result = Matrix::uninitialized(x.rows(), x.cols());
  double* out = result.mutable_cells();
  const Pooler pooler(windows);
  parallel_for(x.rows() * windows.channels, grain_for(plane + stops), [&](Extent part) {
    Buffer<double> scratch(2 * stops);
    for (Index i = part.begin; i < part.end; ++i) {
      if (how == Pooling::Max)
        pooler.gradient_of_maxima(x.cells() + i * plane, incoming.cells() + i * stops, scratch.data(), out + i * plane);
      else
        pooler.gradient_of_averages(incoming.cells() + i * stops, scratch.data(), out + i * plane);
    }
  });
  return result;
}

}  // namespace hoplop::kernels
