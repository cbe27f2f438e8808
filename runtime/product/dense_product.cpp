#include "runtime/product/dense_product.hpp"

#include <algorithm>

#include "runtime/base/parallel.hpp"
#include "runtime/cell/cellwise.hpp"

namespace hoplop::kernels {
namespace {

// Multiply-adds that are worth a task. A thin product is bound by reading its operands instead.
constexpr Index work_per_task = 16 * cells_per_task;
Index work_of(Index rows, Index cols, Index depth) { return (rows * cols + 8 * (rows + cols)) * depth; }

// For a small result and a long inner dimension: each task sums a stretch of it.
Matrix split_by_depth(const Panel& a, const Panel& b, bool symmetric) {
  const Index grain = round_up(std::max({work_per_task / work_of(a.rows, b.cols, 1), Index{1024}, a.cols / 64}), 256);
  const auto partial = [&](Extent inner) {
    Matrix sum = Matrix::dense_zeros(a.rows, b.cols);
    gemm(a.part({0, a.rows}, inner), b.part(inner, {0, b.cols}), sum.mutable_cells(), b.cols,
         {.upper_only = symmetric});
    return sum;
  };
  return parallel_reduce({0, a.cols}, grain, partial, add_into);
}

}  // namespace

// Each cell is summed in the same order however the result is cut, so the cuts may follow the thread count.
void gemm_on_threads(const Panel& a, const Panel& b, double* out, Index out_step, GemmOptions options) {
  const Index affordable = work_of(a.rows, b.cols, a.cols) / work_per_task;
  const Index tasks = affordable < 2 ? 1 : std::min<Index>(affordable, thread_count() * (affordable > 64 ? 8 : 1));
  if (tasks < 2) return gemm(a, b, out, out_step, options);
  const Index cols = a.rows < 24 ? round_up(ceil_div(b.cols, tasks), 768) : 768;
  // A last part of a few rows or columns would be summed in another order, so it joins the one before.
  const Index across = std::max<Index>(ceil_div(b.cols - 32, cols), 1);
  const Index rows = round_up(ceil_div(a.rows, ceil_div(tasks, across)), a.rows < 192 ? 8 : 24);
  const Index bands = std::max<Index>(ceil_div(a.rows - 3, rows), 1);
  parallel_each(bands * across, [&](Index task) {
    const Index r = task / across * rows, c = task % across * cols;
    const Extent down{r, task / across + 1 == bands ? a.rows : r + rows},
        along{options.upper_only ? std::max(c, r) : c, task % across + 1 == across ? b.cols : c + cols};
    if (along.size() <= 0) return;
    gemm(a.part(down, {0, a.cols}), b.part({0, b.rows}, along), out + r * out_step + along.begin, out_step,
         {options.accumulate, options.upper_only && along.begin == r});
  });
}

Matrix dense_product(const Panel& a, const Panel& b) {
  const bool symmetric = a.data == b.data && a.rows == b.cols && a.row_step == b.col_step && a.col_step == b.row_step;
  const bool deep =
      a.cols >= 2048 && a.cols > 4 * std::max(a.rows, b.cols) && a.rows * b.cols <= 1 << 20 && a.rows * b.cols > 0;
  Matrix result = deep ? split_by_depth(a, b, symmetric) : Matrix::uninitialized(a.rows, b.cols);
  if (!deep) gemm_on_threads(a, b, result.mutable_cells(), b.cols, {.upper_only = symmetric});
  if (symmetric) mirror_upper_triangle(result);
  return result;
}

void add_into(Matrix& total, const Matrix& more) { total = cellwise(CellOp::Add, std::move(total), more); }

void mirror_upper_triangle(Matrix& square) {
  constexpr Index tile = 16;
  const Index n = square.rows();
  double* cells = square.mutable_cells();
  parallel_for(ceil_div(n, tile), grain_for(tile * n), [&](Extent bands) {
    for (Index top = bands.begin * tile; top < bands.end * tile; top += tile)
      for (Index left = 0; left <= top; left += tile)
        for (Index r = top; r < std::min(n, top + tile); ++r)
          for (Index c = left; c < std::min(r, left + tile); ++c) cells[r * n + c] = cells[c * n + r];
  });
}

}  // namespace hoplop::kernels
