#include "runtime/product/gemm.hpp"

#include <array>
#include <utility>

#include "runtime/reorganize/transpose.hpp"
#include "runtime/simd/targets.hpp"

#define HWY_TARGET_INCLUDE "runtime/product/gemm.cpp"
#include <hwy/foreach_target.h>

#include "runtime/simd/fold_rows.hpp"

HWY_BEFORE_NAMESPACE();
namespace hoplop::HWY_NAMESPACE {

// A tile of the result lives in registers: up to `widest` packs across, and as many rows as then fit.
constexpr int widest = HWY_TARGET == HWY_AVX3 ? 4 : 3;
constexpr int tile_rows(int packs) { return HWY_TARGET == HWY_AVX3 ? (packs == 4 ? 6 : 8) : (packs == 3 ? 4 : 6); }
constexpr Index tile_cols = widest * lanes;

// A block of b this large stays in the second-level cache while all rows of a pass by.
constexpr Index block_depth = 256;
constexpr Index block_cols = 8 * tile_cols;
// A whole number of tiles of any width.
constexpr Index band_rows = 24;

// With several `chains`, the terms are dealt to as many sums, which a small tile needs to keep the processor busy.
template <int rows, int packs, int chains = 1>
void multiply_tile(const Panel& a, const Panel& b, double* out, Index out_step, bool accumulate) {
  Pack sums[chains * rows][packs];
  const double* a_rows[rows];
#pragma GCC unroll 8
  for (int r = 0; r < chains * rows; ++r) {
    a_rows[r % rows] = a.row(r % rows);
#pragma GCC unroll 4
    for (int p = 0; p < packs; ++p) {
      sums[r][p] = hn::Zero(tag);
      if (r < rows) __builtin_prefetch(out + r * out_step + p * lanes, 1);
    }
  }
  const Index a_step = a.col_step, b_step = b.row_step;
  const double* b_row = b.data;
  Index k = a.cols, at = 0;
  const auto add_term = [&](int chain) HWY_ATTR {
    Pack factors[packs];
#pragma GCC unroll 4
    for (int p = 0; p < packs; ++p) factors[p] = load(b_row + p * lanes);
#pragma GCC unroll 8
    for (int r = 0; r < rows; ++r) {
      const Pack cell = splat(a_rows[r][at]);
#pragma GCC unroll 4
      for (int p = 0; p < packs; ++p)
        sums[chain * rows + r][p] = hn::MulAdd(cell, factors[p], sums[chain * rows + r][p]);
    }
    at += a_step;
    b_row += b_step;
  };
  for (; k >= chains; k -= chains) {
#pragma GCC unroll 8
    for (int chain = 0; chain < chains; ++chain) add_term(chain);
  }
  for (; chains > 1 && k > 0; --k) add_term(0);
#pragma GCC unroll 8
  for (int r = rows; r < chains * rows; ++r) {
#pragma GCC unroll 4
    for (int p = 0; p < packs; ++p) sums[r % rows][p] += sums[r][p];
  }
  const Index tail = b.cols - (packs - 1) * lanes;
#pragma GCC unroll 8
  for (int r = 0; r < rows; ++r, out += out_step) {
    if (accumulate) {
#pragma GCC unroll 4
      for (int p = 0; p < packs; ++p) sums[r][p] += load(out + p * lanes);
    }
#pragma GCC unroll 4
    for (int p = 0; p < packs - 1; ++p) store(sums[r][p], out + p * lanes);
    store_some(sums[r][packs - 1], out + (packs - 1) * lanes, tail);
  }
}

// All rows of `a` against `packs` packs of columns, in tiles that get lower towards the end.
template <int packs, int rows = tile_rows(packs)>
void multiply_column_of_tiles(Panel a, const Panel& b, double* out, Index out_step, bool accumulate) {
  for (; a.rows >= rows; a.rows -= rows, a.data += rows * a.row_step, out += rows * out_step)
    multiply_tile<rows, packs>(a, b, out, out_step, accumulate);
  if constexpr (rows > 1)
    if (a.rows > 0) multiply_column_of_tiles<packs, (rows > 4 ? 4 : rows / 2)>(a, b, out, out_step, accumulate);
}

void multiply_narrow(const Panel& a, const Panel& b, double* out, Index out_step, bool accumulate) {
  switch (ceil_div(b.cols, lanes)) {
    case 1:
      return multiply_column_of_tiles<1>(a, b, out, out_step, accumulate);
    case 2:
      return multiply_column_of_tiles<2>(a, b, out, out_step, accumulate);
    case 3:
      return multiply_column_of_tiles<3>(a, b, out, out_step, accumulate);
    default:
      return multiply_column_of_tiles<widest>(a, b, out, out_step, accumulate);
  }
}

// For fewer than four rows of `a`, with long sums. These are added up in another order than those of higher tiles.
void multiply_low(const Panel& a, const Panel& b, double* out, Index out_step, bool accumulate) {
  const bool one_pack = b.cols <= lanes;
  if (a.rows == 1) return (one_pack ? multiply_tile<1, 1, 8> : multiply_tile<1, 2, 4>)(a, b, out, out_step, accumulate);
  if (a.rows == 2) return (one_pack ? multiply_tile<2, 1, 4> : multiply_tile<2, 2, 2>)(a, b, out, out_step, accumulate);
  (one_pack ? multiply_tile<3, 1, 2> : multiply_tile<3, 2>)(a, b, out, out_step, accumulate);
}

// As multiply_narrow, without the packs that lie below the diagonal, which meets the first row of `a` in that column of
// `b`.
void multiply_upper(const Panel& a, const Panel& b, double* out, Index out_step, bool accumulate, Index diagonal) {
  for (Index r = 0, end = 0; r < a.rows; r = end) {
    const Index spared = std::max<Index>(diagonal + r, 0) / lanes * lanes;
    if (spared >= b.cols) return;
    end = std::min(a.rows, spared + lanes - diagonal);
    multiply_narrow(a.part({r, end}, {0, a.cols}), b.part({0, b.rows}, {spared, b.cols}), out + r * out_step + spared,
                    out_step, accumulate);
  }
}

// Copies `from` so that its columns are adjacent and its rows `step` cells apart.
Panel packed(const Panel& from, double* to, Index step) {
  if (from.col_step == 1) {
    for (Index r = 0; r < from.rows; ++r)
      for (Index c = 0; c < from.cols; c += lanes) store(load(from.row(r) + c), to + r * step + c);
  } else if (from.row_step == 1) {
    kernels::transpose_cells(from.data, from.cols, from.rows, from.col_step, to, step);
  } else {
    for (Index r = 0; r < from.rows; ++r)
      for (Index c = 0; c < from.cols; ++c) to[r * step + c] = from.row(r)[c * from.col_step];
  }
  return {to, from.rows, from.cols, step};
}

// `diagonal` is the column of `b` at which the first row of `a` meets the diagonal, if tiles left of it are spared.
void multiply_block(const Panel& a, const Panel& b, double* out, Index out_step, GemmOptions options, Index diagonal) {
  static thread_local Buffer<double> room(block_depth * (block_cols + band_rows));
  const Index tiles = ceil_div(b.cols, tile_cols);
  const bool pack_b = b.col_step != 1 || (a.rows >= 4 * band_rows && b.row_step > 2 * tile_cols);
  const bool pack_a = a.row_step == 1 && a.col_step > 2 * tile_cols && tiles > 2 && a.rows >= band_rows;
  std::array<Panel, block_cols / tile_cols> columns;
  for (Index t = 0; t < tiles; ++t) {
    columns[t] = b.part({0, b.rows}, {t * tile_cols, std::min(b.cols, (t + 1) * tile_cols)});
    if (pack_b) columns[t] = packed(columns[t], &room[t * b.rows * tile_cols], tile_cols);
  }
  const Index band = tiles == 1 && !options.upper_only ? a.rows : band_rows;
  for (Index r = 0; r < a.rows; r += band) {
    const Index first_tile = options.upper_only ? std::max<Index>(diagonal + r, 0) / tile_cols : 0;
    if (first_tile >= tiles) break;
    Panel rows = a.part({r, std::min(a.rows, r + band)}, {0, a.cols});
    if (pack_a) rows = packed(rows.transposed(), &room[block_depth * block_cols], band_rows).transposed();
    for (Index t = first_tile; t < tiles; ++t) {
      double* to = out + r * out_step + t * tile_cols;
      if (options.upper_only)
        multiply_upper(rows, columns[t], to, out_step, options.accumulate, diagonal + r - t * tile_cols);
      else
        multiply_narrow(rows, columns[t], to, out_step, options.accumulate);
    }
  }
}

void multiply_by_vector(const Panel a, const double* vector, double* out) {
  const auto products = [a, vector](Index r, Index c) HWY_ATTR { return load(a.row(r) + c) * load(vector + c); };
  fold_rows<SimpleFold<PlainAddition>>(a.rows, a.cols, products, out);
}

double dot_product(const Panel& row, const double* vector) {
  HWY_ALIGN double result[lanes];
  multiply_by_vector(row, vector, result);
  return result[0];
}

// Adds `count` rows of `b`, each times its cell of `row`, to `out`.
template <int count>
HWY_INLINE void add_scaled_rows(const Panel& row, const Panel& b, Index first, double* out, bool accumulate) {
  Pack factors[count];
#pragma GCC unroll 4
  for (int k = 0; k < count; ++k) factors[k] = splat(row.data[(first + k) * row.col_step]);
  const double* from = b.row(first);
  const Index cols = b.cols, step = b.row_step;
  for (Index c = 0; c < cols; c += lanes) {
    Pack sum = accumulate ? load(out + c) : hn::Zero(tag);
#pragma GCC unroll 4
    for (int k = 0; k < count; ++k) sum = hn::MulAdd(factors[k], load(from + k * step + c), sum);
    if (c + lanes <= cols)
      store(sum, out + c);
    else
      store_some(sum, out + c, cols - c);
  }
}

// With one row to use it, b is read once from memory, and that is fastest along its rows.
void multiply_row(const Panel& row, const Panel& b, double* out, bool accumulate) {
  constexpr Index stretch = 2048;
  for (Index c = 0; c < b.cols; c += stretch) {
    const Panel part = b.part({0, b.rows}, {c, std::min(b.cols, c + stretch)});
    Index k = 0;
    for (; k + 4 <= b.rows; k += 4) add_scaled_rows<4>(row, part, k, out + c, accumulate || k > 0);
    for (; k < b.rows; ++k) add_scaled_rows<1>(row, part, k, out + c, accumulate || k > 0);
  }
}

void multiply(const Panel& a, const Panel& b, double* out, Index out_step, GemmOptions options) {
  if (b.cols == 1 && out_step == 1 && a.rows > 1 && a.row_step == 1 && a.col_step != 1)
    return multiply(b.transposed(), a.transposed(), out, a.rows, {.accumulate = options.accumulate});
  if (b.cols == 1 && out_step == 1 && b.row_step == 1 && a.col_step == 1 && a.cols > 1 && !options.accumulate)
    return multiply_by_vector(a, b.data, out);
  if (a.rows == 1 && b.cols == 1 && b.row_step == 1 && a.col_step == 1 && a.cols > 1) {
    *out = (options.accumulate ? *out : 0) + dot_product(a, b.data);
    return;
  }
  if (a.cols == 1 && b.col_step == 1 && b.cols > tile_cols) {
    for (Index r = 0; r < a.rows; ++r)
      add_scaled_rows<1>(a.part({r, r + 1}, {0, 1}), b, 0, out + r * out_step, options.accumulate);
    return;
  }
  if (a.rows > 0 && a.rows < 4 && a.cols >= 32 && b.cols > 0 && b.cols <= 2 * lanes && b.col_step == 1)
    return multiply_low(a, b, out, out_step, options.accumulate);
  const bool is_one_block = b.cols > 0 && b.cols <= tile_cols && a.cols <= block_depth;
  if (is_one_block && b.col_step == 1 && b.row_step <= 2 * tile_cols && !options.upper_only)
    return multiply_narrow(a, b, out, out_step, options.accumulate);
  // With few rows to share it, a shallow block of b keeps the reads along its rows.
  const bool streams_b = a.rows < 4 && b.row_step > 2 * tile_cols && b.col_step == 1;
  if (streams_b && a.rows == 1 && b.rows > 16) return multiply_row(a, b, out, options.accumulate);
  const Index depth = streams_b ? 16 : block_depth;
  for (Index k = 0; k < a.cols; k += depth, options.accumulate = true) {
    const Extent inner{k, std::min(a.cols, k + depth)};
    for (Index c = 0; c < b.cols; c += block_cols)
      multiply_block(a.part({0, a.rows}, inner), b.part(inner, {c, std::min(b.cols, c + block_cols)}), out + c,
                     out_step, options, -c);
  }
}

}  // namespace hoplop::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hoplop {

HWY_EXPORT(multiply);

void gemm(const Panel& a, const Panel& b, double* out, Index out_step, GemmOptions options) {
  if (a.cols > 0) return HWY_DYNAMIC_DISPATCH(multiply)(a, b, out, out_step, options);
  for (Index r = 0; r < a.rows && !options.accumulate; ++r) std::fill_n(out + r * out_step, b.cols, 0.0);
}

}  // namespace hoplop
#endif
