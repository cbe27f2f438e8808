#include "runtime/neural/channels.hpp"

#include <algorithm>
#include <functional>

#include "runtime/base/error.hpp"
#include "runtime/base/parallel.hpp"
#include "runtime/cell/cellwise.hpp"
#include "runtime/neural/windows.hpp"

namespace hoplop::kernels {
namespace {

// Sees a dense batch as planes of cells, which belong to the channels in turn.
class Planes {
 public:
  Planes(const Matrix& images, Index channels) : images_(images.rows()), channels_(channels) {
    if (channels < 1 || images.cols() % channels != 0)
      throw Error("the {} columns of the images cannot be shared evenly among {} channels", images.cols(), channels);
    size_ = images.cols() / channels;
  }

  Index size() const { return size_; }
  double cells_per_channel() const { return static_cast<double>(images_ * size_); }

  Matrix column(const Matrix& values, std::string_view what) const {
    expect_shape(values, channels_, 1, what);
    return values.dense();
  }

  // `term_of(channel)` gives a function from the position of a cell to a number. These add up, or collect, its results.
  template <class TermOf>
  Matrix sums(const TermOf& term_of) const {
    const auto sums_of = [&](Extent images) {
      Buffer<double> sums = Buffer<double>::zeros(channels_);
      visit(images, [&](Index channel, Index first) { sums[channel] += sum_of_plane(term_of(channel), first); });
      return sums;
    };
    const auto add = [](Buffer<double>& total, const Buffer<double>& more) {
      std::transform(total.begin(), total.end(), more.begin(), total.begin(), std::plus());
    };
    return {channels_, 1, parallel_reduce({0, images_}, grain(), sums_of, add)};
  }

  template <class TermOf>
  Matrix map(const TermOf& term_of) const {
    Matrix result = Matrix::uninitialized(images_, channels_ * size_);
    double* out = result.mutable_cells();
    parallel_for(images_, grain(), [&](Extent images) {
      visit(images, [&](Index channel, Index first) {
        const auto term = term_of(channel);
        for (Index i = first; i < first + size_; ++i) out[i] = term(i);
      });
    });
    return result;
  }

 private:
  Index grain() const { return grain_for(channels_ * size_); }

  template <class Visit>
  void visit(Extent images, const Visit& visit_plane) const {
    for (Index image = images.begin; image < images.end; ++image)
      for (Index channel = 0; channel < channels_; ++channel)
        visit_plane(channel, (image * channels_ + channel) * size_);
  }

  // Separate sums keep the additions from waiting for each other.
  template <class Term>
  double sum_of_plane(const Term& term, Index i) const {
    const Index end = i + size_;
    double sums[4] = {};
    for (; i + 4 <= end; i += 4)
      for (int lane = 0; lane < 4; ++lane) sums[lane] += term(i + lane);
    for (; i < end; ++i) sums[0] += term(i);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }

  Index images_;
  Index channels_;
  Index size_;
};

Normalization checked(const Normalization& how, const Planes& planes) {
  return {planes.column(how.mean, "the mean"), planes.column(how.inverse_deviation, "the inverse deviation"),
          planes.column(how.gamma, "gamma")};
}

// From the position of a cell of that channel to its standard score.
auto score_in(const Matrix& x, const Normalization& how, Index channel) {
  return [cells = x.cells(), mean = how.mean.at(channel, 0), scale = how.inverse_deviation.at(channel, 0)](Index i) {
    return (cells[i] - mean) * scale;
  };
}

}  // namespace

Matrix per_channel(CellOp op, Matrix images, const Matrix& values) {
  const Planes planes(images, values.rows());
  const Matrix column = planes.column(values, "the bias");
  Matrix row = Matrix::uninitialized(1, images.cols());
  double* cells = row.mutable_cells();
  for (Index c = 0; c < column.rows(); ++c) std::fill_n(cells + c * planes.size(), planes.size(), column.at(c, 0));
  return cellwise(op, std::move(images), std::move(row));
}

ChannelMoments channel_moments(const Matrix& images, Index channels) {
  const Planes planes(images, channels);
  const Matrix x = images.dense();
  const double* cells = x.cells();
  const auto mean_of = [&](const auto& term_of) {
    return cellwise(CellOp::Divide, planes.sums(term_of), planes.cells_per_channel());
  };
  const Matrix mean = mean_of([&](Index) { return [cells](Index i) { return cells[i]; }; });
  const Matrix variance = mean_of([&](Index channel) {
    return [cells, centre = mean.at(channel, 0)](Index i) { return (cells[i] - centre) * (cells[i] - centre); };
  });
  return {mean, variance};
}

Matrix normalize(const Matrix& images, const Normalization& how, const Matrix& beta) {
  const Planes planes(images, how.gamma.rows());
  const Normalization columns = checked(how, planes);
  const Matrix x = images.dense(), shifts = planes.column(beta, "beta");
  return planes.map([&](Index c) {
    return [score = score_in(x, columns, c), gamma = columns.gamma.at(c, 0), shift = shifts.at(c, 0)](Index i) {
      return score(i) * gamma + shift;
    };
  });
}

NormalizationGradients normalization_gradients(const Matrix& images, const Matrix& gradient, const Normalization& how) {
  const Planes planes(images, how.gamma.rows());
  const Normalization columns = checked(how, planes);
  expect_shape(gradient, images.rows(), images.cols(), "the gradient");
  const Matrix x = images.dense(), incoming = gradient.dense();
  const double* g = incoming.cells();
  const Matrix of_beta = planes.sums([&](Index) { return [g](Index i) { return g[i]; }; });
  const Matrix of_gamma =
      planes.sums([&](Index c) { return [g, score = score_in(x, columns, c)](Index i) { return g[i] * score(i); }; });
  // The scores add up to zero only if the mean is the batch's own.
  const Matrix scores = planes.sums([&](Index c) { return score_in(x, columns, c); });
  const Matrix of_images = planes.map([&](Index c) {
    const double factor = columns.gamma.at(c, 0) * columns.inverse_deviation.at(c, 0);
    const double slope = of_gamma.at(c, 0) / planes.cells_per_channel();
    const double offset = (of_beta.at(c, 0) - scores.at(c, 0) * slope) / planes.cells_per_channel();
    return [=, score = score_in(x, columns, c)](Index i) { return factor * (g[i] - offset - score(i) * slope); };
  });
  return {of_images, of_gamma, of_beta};
}

}  // namespace hoplop::kernels
