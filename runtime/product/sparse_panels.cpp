#include "runtime/product/sparse_panels.hpp"

#include "runtime/simd/targets.hpp"

#define HWY_TARGET_INCLUDE "runtime/product/sparse_panels.cpp"
#include <hwy/foreach_target.h>

#include "runtime/simd/fold_rows.hpp"

HWY_BEFORE_NAMESPACE();
namespace hoplop::HWY_NAMESPACE {

// Rows of uneven length cost a mispredicted branch each, which also stops the loads from running ahead. So products
// with a vector go through a batch of non-zeros in one flat loop, and deal with the rows apart from it.
constexpr Index batch_cells = 1024;

// Calls `batch(rows)` for runs of rows whose non-zeros fit a batch, and `long_row(r)` for a row that does not.
template <class Batch, class LongRow>
HWY_INLINE void for_each_batch(const Csr& a, Extent rows, const Batch& batch, const LongRow& long_row) {
  for (Index r = rows.begin; r < rows.end;) {
    const Index limit = a.starts[r] + batch_cells;
    Index end = r;
    while (end + 8 <= rows.end && a.starts[end + 8] <= limit) end += 8;
    if (end == r)
      while (end < rows.end && a.starts[end + 1] <= limit) ++end;
    if (end > r)
      batch(Extent{r, end});
    else
      long_row(end++);
    r = end;
  }
}

// Sums `lanes` rows side by side. `terms` is indexed like the non-zeros, and may be read a batch past its end.
HWY_INLINE void sum_uneven_rows(const Index* starts, Index rows, const double* terms, double* out) {
  for (Index r = 0; r < rows; r += lanes) {
    Pack sums[lanes];
    Index bounds[lanes + 1], longest = 0;
    bounds[0] = starts[r];
#pragma GCC unroll 8
    for (Index i = 0; i < lanes; ++i) {
      bounds[i + 1] = starts[std::min(r + i + 1, rows)];
      longest = std::max(longest, bounds[i + 1] - bounds[i]);
      sums[i] = hn::Zero(tag);
    }
    for (Index at = 0; at < longest; at += lanes) {
      const Pack positions = hn::Iota(tag, 0) + splat(static_cast<double>(at));
#pragma GCC unroll 8
      for (Index i = 0; i < lanes; ++i) {
        const Mask inside = positions < splat(static_cast<double>(bounds[i + 1] - bounds[i]));
        sums[i] += hn::IfThenElseZero(inside, load(terms + (bounds[i] - starts[0]) + at));
      }
    }
    store_some(merge_lanes<SimpleFold<PlainAddition>>([&](Index i) HWY_ATTR { return sums[i]; }), out + r, rows - r);
  }
}

// Calls `body(i, column, value)` for the non-zeros of these rows, counted from 0, while those that lie `lead` places
// further on are fetched from memory.
template <class Body>
HWY_INLINE void for_each_nonzero(const Csr& a, Extent rows, Index lead, const Body& body) {
  const Index first = a.starts[rows.begin], count = a.starts[rows.end] - first;
  const Column* columns = &a.columns[first];
  const double* values = &a.values[first];
  Index i = 0;
  for (; i + 8 <= count; i += 8) {
    __builtin_prefetch(columns + i + lead, 0, 2);
    __builtin_prefetch(values + i + lead, 0, 2);
#pragma GCC unroll 8
    for (Index k = 0; k < 8; ++k) body(i + k, columns[i + k], values[i + k]);
  }
  for (; i < count; ++i) body(i, columns[i], values[i]);
}

void multiply_by_sparse_vector(const Csr& a, Extent rows, const double* vector, double* out) {
  HWY_ALIGN double terms[2 * batch_cells + lanes];
  const auto batch = [&](Extent part) HWY_ATTR {
    for_each_nonzero(a, part, batch_cells, [&](Index i, Column c, double value) { terms[i] = value * vector[c]; });
    sum_uneven_rows(&a.starts[part.begin], part.size(), terms, out + (part.begin - rows.begin));
  };
  for_each_batch(a, rows, batch, [&](Index r) {
    const SparseRow row = a.row(r);
    double even = 0, odd = row.size % 2 == 0 ? 0 : row.values[row.size - 1] * vector[row.columns[row.size - 1]];
    for (Index i = 0; i + 1 < row.size; i += 2) {
      even += row.values[i] * vector[row.columns[i]];
      odd += row.values[i + 1] * vector[row.columns[i + 1]];
    }
    out[r - rows.begin] = even + odd;
  });
}

void scatter_vector(const Csr& a, Extent rows, const Panel& vector, double* out) {
  HWY_ALIGN double factors[batch_cells + 4 * lanes];
  const auto batch = [&](Extent part) HWY_ATTR {
    const Index first = a.starts[part.begin];
    for (Index r = part.begin; r < part.end; ++r) {
      const Pack factor = splat(*vector.row(r - rows.begin));
      // Writing too far is harmless, as the next row overwrites it, and saves most rows a second round.
      Index i = a.starts[r] - first;
      do {
#pragma GCC unroll 4
        for (int p = 0; p < 4; ++p, i += lanes) store(factor, factors + i);
      } while (i < a.starts[r + 1] - first);
    }
    // In a fused operator these rows have just been read, so the lead reaches into the next strip.
    for_each_nonzero(a, part, 4 * batch_cells, [&](Index i, Column c, double value) { out[c] += value * factors[i]; });
  };
  for_each_batch(a, rows, batch, [&](Index r) {
    const SparseRow row = a.row(r);
    const double factor = *vector.row(r - rows.begin);
    for (Index i = 0; i < row.size; ++i) out[row.columns[i]] += row.values[i] * factor;
  });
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
  if (b.cols == 1) return scatter_vector(a, rows, b, out);
  for (Index r = rows.begin; r < rows.end; ++r) {
    const SparseRow row = a.row(r);
    const double* from = b.row(r - rows.begin);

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
