#include "runtime/linear/operands.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "runtime/base/error.hpp"
#include "runtime/base/parallel.hpp"
#include "runtime/reorganize/transpose.hpp"

namespace hoplop::kernels {

void expect_square(const Matrix& a, std::string_view builtin) {
  if (a.rows() != a.cols()) throw Error("{} needs a square matrix, but this one is {}", builtin, a.shape());
}

double factoring_work(const Matrix& a) {
  return static_cast<double>(a.size()) * static_cast<double>(std::min(a.rows(), a.cols()));
}

Matrix dense_transpose(const Matrix& x) { return transpose(x).dense(); }

bool is_symmetric(const Matrix& a, double tolerance) {
  constexpr Index strip = 16;  // Rows that are compared together, so that their mirror images share cache lines.
  const Index n = a.rows();
  const double* cells = a.cells();
  const auto agree = [&](Index r, Index c) {
    const double x = cells[r * n + c], y = cells[c * n + r], gap = std::abs(x - y);
    return gap <= tolerance * std::abs(x) ||
           gap <= 1e-13 * std::sqrt(std::abs(cells[r * n + r])) * std::sqrt(std::abs(cells[c * n + c]));
  };
  std::atomic<bool> symmetric = true;
  parallel_for(ceil_div(n, strip), grain_for(strip * n), [&](Extent strips) {
    for (Index top = strips.begin * strip; top < strips.end * strip && symmetric; top += strip)
      for (Index c = top + 1; c < n; ++c)
        for (Index r = top; r < std::min(top + strip, c); ++r)
          if (!agree(r, c)) symmetric = false;
  });
  return symmetric;
}

Matrix one_cell_per_row(Index size, FunctionRef<Index(Index)> column, FunctionRef<double(Index)> value) {
  if (!Matrix::prefers_sparse(size, size, static_cast<double>(size))) {
    Matrix result = Matrix::dense_zeros(size, size);
    double* cells = result.mutable_cells();
    for (Index r = 0; r < size; ++r) cells[r * size + column(r)] = value(r);
    return result;
  }
  const auto fill = [&](Index r, Column* columns, double* values) {
    *columns = static_cast<Column>(column(r));
    *values = value(r);
  };
  return {size, size,
          Csr::build(
              size, 1, [&](Index r) -> Index { return value(r) != 0; }, fill)};
}

Matrix identity(Index size) {
  return one_cell_per_row(
      size, [](Index r) { return r; }, [](Index) { return 1.0; });
}

}  // namespace hoplop::kernels
