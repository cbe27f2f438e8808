#pragma once

#include "runtime/neural/windows.hpp"

// Images and gradients have one row for each image, filters one for each filter. Results are dense.
namespace hoplop::kernels {

// Cross-correlation with zero padding.
Matrix convolve(const Matrix& images, const Matrix& filters, const Windows& windows);

// The gradients of the two inputs, given that of the result.
Matrix convolution_filter_gradient(const Matrix& images, const Matrix& gradient, Index filter_count,
                                   const Windows& windows);
Matrix convolution_image_gradient(const Matrix& filters, const Matrix& gradient, const Windows& windows);

}  // namespace hoplop::kernels
