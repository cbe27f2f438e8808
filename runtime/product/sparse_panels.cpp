#include "runtime/product/sparse_panels.hpp"

#include "runtime/simd/targets.hpp"

#define HWY_TARGET_INCLUDE "runtime/product/sparse_panels.cpp"
#include <hwy/foreach_target.h>

#include "runtime/simd/fold_rows.hpp"

HWY_BEFORE_NAMESPACE();
namespace hoplop::HWY_NAMESPACE {

void multiply_by_sparse_vector(const Csr& a, Extent rows, const double* vector, double* out) {
  const Column* columns = a.columns.data();
  const double* values = a.values.data();
  for (Index r = rows.begin; r < rows.end; ++r) {
    const Index end = a.starts[r + 1];
    double even = 0, odd = 0;
    Index i = a.starts[r];
    for (; i + 1 < end; i += 2) {
      even += values[i] * vector[columns[i]];
      odd += values[i + 1] * vector[columns[i + 1]];
    }
    *out++ = even + (i < end ? odd + values[i] * vector[columns[i]] : odd);
  }
}

// Calls `body` with a compile-time count of packs for each stretch of up to four packs of columns.
template <class Body>
HWY_INLINE void for_each_stretch(Index cols, const Body& body) {
  for (Index c = 0; c < cols; c += 4 * lanes) {
    const Index packs = std::min<Index>(ceil_div(cols - c, lanes), 4), tail = cols - c - (packs - 1) * lanes;
    if (packs == 1) body(std::integral_constant<int, 1>(), c, tail);
    if (packs == 2) body(std::integral_constant<int, 2>(), c, tail);
    if (packs == 3) body(std::integral_constant<int, 3>(), c, tail);
    if (packs == 4) body(std::integral_constant<int, 4>(), c, tail);
  }
}

void multiply_rows(const Csr& a, Extent rows, const Panel& dense, double* out) {
  const Panel b = dense;
  if (b.cols == 1 && b.row_step == 1) return multiply_by_sparse_vector(a, rows, b.data, out);
  for (Index r = rows.begin; r < rows.end; ++r, out += b.cols) {
    const SparseRow row = a.row(r);
    for_each_stretch(b.cols, [&](auto count, Index c, Index tail) HWY_ATTR {
      constexpr int packs = count;
      Pack sums[packs];
#pragma GCC unroll 4
      for (int p = 0; p < packs; ++p) sums[p] = hn::Zero(tag);
      for (Index i = 0; i < row.size; ++i) {
        const double* from = b.row(row.columns[i]) + c;
#pragma GCC unroll 4
        for (int p = 0; p < packs; ++p) sums[p] = hn::MulAdd(splat(row.values[i]), load(from + p * lanes), sums[p]);
      }
#pragma GCC unroll 4
      for (int p = 0; p < packs; ++p) store_some(sums[p], out + c + p * lanes, p + 1 < packs ? lanes : tail);
    });
  }
}

void scatter_rows(const Csr& a, Extent rows, const Panel& dense, double* out) {
  const Panel b = dense;
  for (Index r = rows.begin; r < rows.end; ++r) {
    const SparseRow row = a.row(r);
    const double* from = b.row(r - rows.begin);
    if (b.cols == 1) {
      const double factor = *from;
      for (Index i = 0; i < row.size; ++i) out[row.columns[i]] += row.values[i] * factor;
      continue;
    }
    for_each_stretch(b.cols, [&](auto count, Index c, Index tail) HWY_ATTR {
      constexpr int packs = count;
      Pack factors[packs];
#pragma GCC unroll 4
      for (int p = 0; p < packs; ++p) factors[p] = load(from + c + p * lanes);
      for (Index i = 0; i < row.size; ++i) {
        double* to = out + row.columns[i] * b.cols + c;
        const Pack value = splat(row.values[i]);
#pragma GCC unroll 4
        for (int p = 0; p < packs; ++p)
          store_some(hn::MulAdd(value, factors[p], load(to + p * lanes)), to + p * lanes, p + 1 < packs ? lanes : tail);
      }
    });
  }
}

void sample_rows(const Csr& pattern, Extent rows, const Panel& u, const Panel& v, double* out) {
  for (Index r = rows.begin; r < rows.end; ++r) {
    const SparseRow row = pattern.row(r);
    const auto products = [left = u.row(r), v, row](Index i, Index c)
                              HWY_ATTR { return load(left + c) * load(v.row(row.columns[i]) + c); };
    fold_rows<SimpleFold<PlainAddition>>(row.size, u.cols, products, out + pattern.starts[r]);
  }
}

}  // namespace hoplop::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hoplop {

HWY_EXPORT(multiply_rows);
HWY_EXPORT(scatter_rows);
HWY_EXPORT(sample_rows);

void multiply_sparse(const Csr& a, Extent rows, const Panel& b, double* out) {
  HWY_DYNAMIC_DISPATCH(multiply_rows)(a, rows, b, out);
}

void add_sparse_cross_product(const Csr& a, Extent rows, const Panel& b, double* out) {
  HWY_DYNAMIC_DISPATCH(scatter_rows)(a, rows, b, out);
}

void sample_product(const Csr& pattern, Extent rows, const Panel& u, const Panel& v, double* out) {
  if (u.cols > 0) return HWY_DYNAMIC_DISPATCH(sample_rows)(pattern, rows, u, v, out);
  std::fill(out + pattern.starts[rows.begin], out + pattern.starts[rows.end], 0.0);
}

}  // namespace hoplop
#endif
