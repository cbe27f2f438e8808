#pragma once

#include <array>

#include "runtime/matrix/matrix.hpp"

// Moments of columns. The weights are optional, and as long as the column. The partial results of two parts of a
// column merge into that of the whole. They are sums around a point near the mean, so little cancels.
namespace hoplop::kernels {

struct Moments {
  double center = 0;
  std::array<double, 5> sums{};  // Of w * (x - center)^k.
  double plain_sum = 0;          // Of w * x, which gives the mean when there are infinities.

  void merge(Moments other);

  double weight() const { return sums[0]; }
  double mean() const;
  // The population form; `order` is 2, 3 or 4.
  double central(int order) const;

 private:
  void move_center(double to);
};

struct Comoment {
  double center_x = 0, center_y = 0;
  double weight = 0;
  double sum_x = 0, sum_y = 0, sum_xy = 0;  // Weighted, and around the centers.

  void merge(Comoment other);
  // The sample form.
  double covariance() const;

 private:
  void move_centers(double to_x, double to_y);
};

Moments moments_of(const Matrix& x, const Matrix* weights);
Comoment comoment_of(const Matrix& x, const Matrix& y, const Matrix* weights);

// Throws unless both are columns of one length.
double weighted_mean(const Matrix& x, const Matrix& w);

}  // namespace hoplop::kernels
