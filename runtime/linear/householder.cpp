// LAPACK's dgeqrf will not do: it leaves out a reflection where a column is already reduced and takes the other
// sign at a zero, and scripts see the reflectors. So the reflections are made here, and applied in blocks.
#include "runtime/linear/householder.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/base/parallel.hpp"
#include "runtime/cell/cellwise.hpp"
#include "runtime/linear/factor.hpp"
#include "runtime/linear/operands.hpp"
#include "runtime/product/dense_product.hpp"
#include "runtime/reorganize/indexing.hpp"

namespace hoplop::kernels {
namespace {

constexpr Index widest_block = 96;
constexpr Index most_cells_unblocked = 1024;

class Reduction {
 public:
  explicit Reduction(const Matrix& a)
      : columns_(dense_transpose(a)),
        work_(as_transpose(columns_)),
        steps_(std::min(a.rows(), a.cols())),
        triangle_(Matrix::dense_zeros(steps_, a.cols())),
        scales_(a.cols()) {
    parallel_for(a.cols(), grain_for(a.rows()), [&](Extent part) {
      for (Index c = part.begin; c < part.end; ++c) scale_down(c);
    });
    if (a.size() <= most_cells_unblocked) {
      reduce_one_by_one({0, a.cols()});
      return;
    }
    reduce({0, a.cols()});
  }

  HouseholderQr finish() && {
    parallel_for(work_.cols, grain_for(work_.rows), [&](Extent part) {
      for (Index c = part.begin; c < part.end; ++c) {
        double* column = work_.column(c);
        if (c >= steps_) move_top_to_triangle(c);
        if (c < steps_ && diagonal(c) != 0)
          for (Index r = c; r < work_.rows; ++r) column[r] /= -diagonal(c);
        if (scales_[c] != 1)
          for (Index r = 0; r < steps_; ++r) upper_[r * work_.cols + c] *= scales_[c];
      }
    });
    return {dense_transpose(columns_), with_all_rows(triangle_)};
  }

 private:
  double& diagonal(Index c) const { return upper_[c * work_.cols + c]; }

  // Keeps sums of squares from overflowing or vanishing. A power of two changes no digit.
  void scale_down(Index c) {
    double* column = work_.column(c);
    const double largest = std::transform_reduce(
        column, column + work_.rows, 0.0, [](double x, double y) { return std::max(x, y); },
        [](double x) { return std::abs(x); });
    scales_[c] = 1;
    if (largest == 0 || largest == infinity || (largest > 1e-100 && largest < 1e100)) return;
    scales_[c] = std::ldexp(1.0, std::ilogb(largest));
    for (Index r = 0; r < work_.rows; ++r) column[r] /= scales_[c];
  }

  void move_top_to_triangle(Index c) {
    for (Index r = 0; r < std::min(c, steps_); ++r) upper_[r * work_.cols + c] = std::exchange(work_.column(c)[r], 0);
  }

  // Half the squared length of reflector c; any number will do for one that is all zeros.
  double half_square(Index c) const { return diagonal(c) == 0 ? 1 : -diagonal(c) * work_.column(c)[c]; }

  void reduce_one_by_one(Extent cols) {
    for (Index c = cols.begin; c < std::min(cols.end, steps_); ++c) {
      move_top_to_triangle(c);
      double* begin = work_.column(c) + c;
      double* end = work_.column(c) + work_.rows;
      const double length = std::sqrt(std::transform_reduce(begin, end, begin, 0.0));
      diagonal(c) = *begin > 0 ? -length : length;
      *begin -= diagonal(c);
      for (Index later = c + 1; later < cols.end; ++later) {
        double* other = work_.column(later) + c;
        const double share = std::transform_reduce(begin, end, other, 0.0) / half_square(c);
        std::transform(begin, end, other, other, [share](double h, double x) { return x - share * h; });
      }
    }
  }

  void reduce(Extent cols) {
    while (cols.size() > 4 && cols.begin < steps_) {
      const Extent block{cols.begin,
                         std::min(steps_, cols.begin + std::min(widest_block, round_up(cols.size() / 2, 4)))};
      reduce(block);
      cols.begin = block.end;
      apply(block, cols);
    }
    reduce_one_by_one(cols);
  }

  // The reflections V together are I - V inv(t(S)) t(V), where S is t(V) V with its diagonal halved, above it.
  void apply(Extent block, Extent later) const {
    const Panel below = Panel::of(columns_).part({0, work_.cols}, {block.begin, work_.rows});
    const Panel reflectors = below.part(block, {0, below.cols});
    const Extent top{0, block.size()};
    Matrix products = dense_product(reflectors, below.part({block.begin, later.end}, {0, below.cols}).transposed());
    for (Index i = 0; i < block.size(); ++i)
      products.mutable_cells()[i * products.cols() + i] = half_square(block.begin + i);
    Matrix shares = cellwise(CellOp::Negate, slice(products, {top, {block.size(), products.cols()}}));
    solve_triangular(Panel::of(products).part(top, top), Triangle::Lower, shares);
    gemm_on_threads(Panel::of(shares).transposed(), reflectors, work_.column(later.begin) + block.begin, work_.step,
                    {.accumulate = true});
  }

  Matrix with_all_rows(const Matrix& top) const {
    if (top.rows() == work_.rows) return top;
    Matrix all = Matrix::dense_zeros(work_.rows, work_.cols);
    copy_cells(top.cells(), top.size(), all.mutable_cells());
    return all;
  }

  Matrix columns_;  // Ends as the reflectors, transposed and not yet divided by their diagonal cell.
  ColumnMajor work_;
  Index steps_;
  Matrix triangle_;
  double* upper_ = triangle_.mutable_cells();
  Buffer<double> scales_;
};

}  // namespace

HouseholderQr householder_qr(const Matrix& a) { return Reduction(a).finish(); }

}  // namespace hoplop::kernels
