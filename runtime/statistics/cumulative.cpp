#include "runtime/statistics/cumulative.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "runtime/base/parallel.hpp"
#include "runtime/reorganize/bind.hpp"
#include "runtime/reorganize/indexing.hpp"
#include "runtime/statistics/scan.hpp"

namespace hoplop::kernels {
namespace {

// How far each column has got: a row of totals, and below it a row of errors.
class Running {
 public:
  Running(Aggregation how, Index cols) : how_(how), cols_(cols), cells_(2 * cols, neutral()) {}

  void scan(const double* from, Index rows, double* to) { scan(from, rows, to, {0, cols_}); }
  void scan(const double* from, Index rows, double* to, Extent cols) {
    double* totals = cells_.data() + cols.begin;
    scan_down(how_, {from + cols.begin, to ? to + cols.begin : nullptr, rows, cols.size(), cols_}, totals,
              totals + cols_);
  }

  // As `scan` without results. Short rows are read several at a time, to fill the SIMD lanes.
  void take_in(const double* from, Index rows) {
    const Index abreast = cols_ < 32 && how_ != Aggregation::Product ? 16 : 1;
    const Index whole = abreast > 1 ? rows / abreast : 0;
    if (whole > 0) {
      Running wide(how_, abreast * cols_);
      wide.scan(from, whole, nullptr);
      take_in(wide);
    }
    scan(from + whole * abreast * cols_, rows - whole * abreast, nullptr);
  }
  // `other` may be a multiple as wide.
  void take_in(Running& other) { scan(other.as_rows().data(), 2 * other.cols_ / cols_, nullptr); }

  // Two rows with the effect of all that were taken in.
  const std::vector<double>& as_rows() {
    if (how_ == Aggregation::Sum)
      std::replace_if(
          cells_.begin() + cols_, cells_.end(), [](double error) { return std::isnan(error); }, 0.0);
    return cells_;
  }

 private:
  double neutral() const {
    if (how_ == Aggregation::Min) return infinity;
    if (how_ == Aggregation::Max) return -infinity;
    return how_ == Aggregation::Product ? 1 : 0;
  }

  Aggregation how_;
  Index cols_;
  std::vector<double> cells_;
};

// Finds the totals of some blocks of rows in parallel, and from those where each block starts. The blocks are then
// scanned in parallel, while they are still in the cache.
void scan_in_blocks(Aggregation how, Running& running, const ScanBlock& all) {
  const Index height = grain_for(all.cols), blocks = ceil_div(all.rows, height), wave = Index{4} * thread_count();
  for (Index first = 0; first < blocks; first += wave) {
    const Index count = std::min(wave, blocks - first);
    const auto offset = [&](Index i) { return (first + i) * height * all.cols; };
    const auto rows = [&](Index i) { return std::min(height, all.rows - (first + i) * height); };
    std::vector<Running> states(count, Running(how, all.cols));
    parallel_each(count, [&](Index i) { states[i].take_in(all.from + offset(i), rows(i)); });
    for (Running& state : states) {
      Running total = std::exchange(state, running);
      running.take_in(total);
    }
    parallel_each(count, [&](Index i) { states[i].scan(all.from + offset(i), rows(i), all.to + offset(i)); });
  }
}

struct Target {
  Matrix source, result;
  ScanBlock block;

  // Writes over `x` where it may.
  explicit Target(Matrix x) : source(x.is_dense() ? std::move(x) : x.dense()) {
    const Index rows = source.rows(), cols = source.cols();
    const double* from = source.cells();
    result = source.owns_cells() ? std::move(source) : Matrix::uninitialized(rows, cols);
    block = {from, result.mutable_cells(), rows, cols, cols};
  }
};

Matrix cumulate_dense(Aggregation how, Matrix x, Running& running) {
  constexpr Index cols_per_task = 512;
  Target target(std::move(x));
  const ScanBlock& all = target.block;
  const bool is_large = all.rows * all.cols >= 4 * cells_per_task;
  // The product of a block may overflow although no running product does.
  if (is_large && all.cols <= 2 * cols_per_task && how != Aggregation::Product) {
    scan_in_blocks(how, running, all);
  } else {
    const Index parts = is_large ? std::clamp<Index>(all.cols / 32, 1, thread_count()) : 1;
    const Index width = round_up(ceil_div(all.cols, parts), 8);
    parallel_each(parts, [&](Index i) {
      running.scan(all.from, all.rows, all.to, {std::min(all.cols, i * width), std::min(all.cols, (i + 1) * width)});
    });
  }
  return std::move(target.result);
}

// Calls `visit` on dense bands of rows, small ones if `x` is sparse.
void for_each_band(const Matrix& x, FunctionRef<void(Matrix)> visit) {
  if (x.is_dense()) return visit(x);
  const Index height = 8 * grain_for(x.cols());
  for (Index r = 0; r < x.rows(); r += height) {
    Matrix band = slice(x, {{r, std::min(x.rows(), r + height)}, {0, x.cols()}}).dense();
    visit(std::move(band));
  }
}

// For a sparse matrix whose result may be sparse as well.
Matrix map_bands(const Matrix& x, FunctionRef<Matrix(Matrix)> map) {
  std::vector<Matrix> bands;
  for_each_band(x, [&](Matrix band) { bands.push_back(map(std::move(band)).in_best_format()); });
  return bind_rows(bands);
}

bool is_too_large_to_expand(const Matrix& x) { return 8 * static_cast<double>(x.size()) > memory_budget() / 8; }

void take_in(Running& running, const Matrix& x) {
  for_each_band(x, [&](const Matrix& band) { running.take_in(band.cells(), band.rows()); });
}

}  // namespace

Matrix cumulate(Aggregation how, Matrix x, const Matrix* before) {
  if (x.size() == 0) return x;
  Running running(how, x.cols());
  if (before) take_in(running, *before);
  if (x.is_sparse() && (how == Aggregation::Product || is_too_large_to_expand(x)))
    return map_bands(x, [&](Matrix band) { return cumulate_dense(how, std::move(band), running); });
  return cumulate_dense(how, std::move(x), running);
}

Matrix cumulative_carry(Aggregation how, const Matrix& x) {
  Running running(how, x.cols());
  if (x.size() > 0) take_in(running, x);
  Matrix carry = Matrix::uninitialized(2, x.cols());
  std::copy_n(running.as_rows().data(), carry.size(), carry.mutable_cells());
  return carry;
}

Matrix cumulative_row_sums(Matrix x) {
  if (x.is_sparse() && is_too_large_to_expand(x))
    return map_bands(x, [](Matrix band) { return cumulative_row_sums(std::move(band)); });
  if (x.rows() == 1) return cumulate(Aggregation::Sum, x.dense().reshaped_view(x.cols(), 1)).reshaped_view(1, x.cols());
  Target target(std::move(x));
  const ScanBlock& all = target.block;
  parallel_for(all.rows, grain_for(2 * all.cols), [&](Extent part) {
    scan_across({all.from + part.begin * all.cols, all.to + part.begin * all.cols, part.size(), all.cols, all.cols});
  });
  return std::move(target.result);
}

Matrix cumulative_sum_product(const Matrix& x, double before) {
  const Matrix pairs = x.dense();
  const double* cells = pairs.cells();
  Buffer<double> result(x.rows());
  for (Index r = 0; r < result.size(); ++r) result[r] = before = cells[2 * r] + cells[2 * r + 1] * before;
  return {x.rows(), 1, std::move(result)};
}

}  // namespace hoplop::kernels
