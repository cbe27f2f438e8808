#include "runtime/statistics/matching.hpp"

#include <algorithm>
#include <atomic>
#include <tuple>
#include <vector>

#include "runtime/base/parallel.hpp"
#include "runtime/value/value.hpp"

namespace hoplop::kernels {
namespace {

bool is_same(double a, double b) { return a == b || (a != a && b != b); }

// Whether `test(part)` holds for some part of 0..count.
template <class Test>
bool any_part(Index count, Index grain, const Test& test) {
  std::atomic<bool> found = false;
  parallel_for(ceil_div(count, grain), 1, [&](Extent parts) {
    for (Index i = parts.begin; i < parts.end && !found; ++i)
      if (test(Extent{i * grain, std::min(count, (i + 1) * grain)})) found = true;
  });
  return found;
}

}  // namespace

bool contains_value(const Matrix& x, double value) {
  if (value != value) return x.range().has_nan;
  if (x.is_sparse() && value == 0) return x.nonzeros() < x.size();
  const double* cells = x.is_dense() ? x.cells() : x.csr().values.data();
  return any_part(x.stored_cells(), 2 * cells_per_task, [=](Extent part) {
    return std::find(cells + part.begin, cells + part.end, value) != cells + part.end;
  });
}

bool contains_row(const Matrix& x, const Matrix& row) {
  const Matrix wanted = x.is_dense() ? row.dense() : row.sparse();
  const auto matches = [&](Index r) {
    if (x.is_dense()) return std::equal(x.row(r), x.row(r + 1), wanted.cells(), is_same);
    const SparseRow a = x.csr().row(r), b = wanted.csr().row(0);
    return a.size == b.size && std::equal(a.columns, a.columns + a.size, b.columns) &&
           std::equal(a.values, a.values + a.size, b.values, is_same);
  };
  return any_part(x.rows(), grain_for(8), [&](Extent part) {
    for (Index r = part.begin; r < part.end; ++r)
      if (matches(r)) return true;
    return false;
  });
}

std::pair<Matrix, Matrix> row_class_meet(const Matrix& a, const Matrix& b) {
  const Csr labels = a.sparse().csr();
  Csr numbers{labels.starts, labels.columns, Buffer<double>::zeros(labels.nonzeros())};
  Csr sizes{labels.starts, labels.columns, Buffer<double>::zeros(labels.nonzeros())};
  parallel_for(a.rows(), grain_for(8 + 16 * labels.nonzeros() / (a.rows() + 1)), [&](Extent part) {
    std::vector<std::tuple<Index, Index, Index>> members;  // The two labels, and the place.
    for (Index r = part.begin; r < part.end; ++r) {
      members.clear();
      for (Index i = labels.starts[r]; i < labels.starts[r + 1]; ++i) {
        const Index first = truncate_to_integer(labels.values[i]);
        const Index second = truncate_to_integer(b.at(b.rows() == 1 ? 0 : r, labels.columns[i]));
        if (first != 0 && second != 0) members.emplace_back(first, second, i);
      }
      std::sort(members.begin(), members.end());
      double number = 1;
      for (auto begin = members.begin(), end = begin; begin != members.end(); begin = end, ++number) {
        end = std::upper_bound(begin, members.end(), std::tuple(get<0>(*begin), get<1>(*begin), INT64_MAX));
        for (auto member = begin; member != end; ++member) {
          numbers.values[get<2>(*member)] = number;
          sizes.values[get<2>(*member)] = static_cast<double>(end - begin);
        }
      }
    }
  });
  const auto finish = [&](Csr& csr) {
    csr.drop_zeros();
    return Matrix(a.rows(), a.cols(), std::move(csr)).in_best_format();
  };
  return {finish(numbers), finish(sizes)};
}

}  // namespace hoplop::kernels
