#include "runtime/statistics/scan.hpp"

#include "runtime/simd/targets.hpp"

#define HWY_TARGET_INCLUDE "runtime/statistics/scan.cpp"
#include <hwy/foreach_target.h>

#include "runtime/simd/pack.hpp"

HWY_BEFORE_NAMESPACE();
namespace hoplop::HWY_NAMESPACE {

// Takes in `x` and returns the running result. Only one operation lies between one total and the next.
template <Aggregation how, class V>
HWY_INLINE V advance(V& total, V& error, V x) {
  if constexpr (how == Aggregation::Sum) {
    const V next = total + x, taken = next - total;
    error += (total - (next - taken)) + (x - taken);
    total = next;
    return hn::IfThenElse(hn::IsNaN(error), total, total + error);  // An infinity makes the error NaN.
  } else if constexpr (how == Aggregation::Product) {
    return total *= x;
  } else {
    // Here `error` remembers a NaN, which Min and Max drop.
    const auto is_number = hn::Not(hn::IsNaN(x));
    const V number = hn::IfThenElse(is_number, x, hn::Set(hn::DFromV<V>(), 0));
    total = how == Aggregation::Min ? hn::Min(total, number) : hn::Max(total, number);
    error = hn::IfThenElse(is_number, error, x);
    return hn::IfThenElse(hn::IsNaN(error), error, total);
  }
}

// Takes `width` columns at a time from column `first` on, and then fewer for the rest.
template <Aggregation how, std::size_t width>
HWY_INLINE void scan_columns(const kernels::ScanBlock block, Index first, double* totals, double* errors) {
  const hn::CappedTag<double, width> some;
  for (; first + Index{width} <= block.cols; first += width) {
    auto total = hn::LoadU(some, totals + first), error = hn::LoadU(some, errors + first);
    for (Index r = 0, i = first; r < block.rows; ++r, i += block.step) {
      const auto result = advance<how>(total, error, hn::LoadU(some, block.from + i));
      if (block.to) hn::StoreU(result, some, block.to + i);
    }
    hn::StoreU(total, some, totals + first);
    hn::StoreU(error, some, errors + first);
  }
  if constexpr (width > 1) scan_columns<how, width / 2>(block, first, totals, errors);
}

// A few rows at a time, so that memory is read almost in order.
template <Aggregation how>
void scan_bands(const kernels::ScanBlock& block, double* totals, double* errors) {
  const Index height = std::max<Index>(4, 512 / std::max<Index>(block.cols, 1));
  for (Index r = 0; r < block.rows; r += height) {
    const Index offset = r * block.step;
    scan_columns<how, lanes>({block.from + offset, block.to ? block.to + offset : nullptr,
                              std::min(height, block.rows - r), block.cols, block.step},
                             0, totals, errors);
  }
}

void scan_block_down(Aggregation how, const kernels::ScanBlock& block, double* totals, double* errors) {
  if (how == Aggregation::Sum) return scan_bands<Aggregation::Sum>(block, totals, errors);
  if (how == Aggregation::Product) return scan_bands<Aggregation::Product>(block, totals, errors);
  if (how == Aggregation::Min) return scan_bands<Aggregation::Min>(block, totals, errors);
  scan_bands<Aggregation::Max>(block, totals, errors);
}

void add_each_row(std::span<const kernels::RowAddition> additions, Index cols) {
  for (const auto [row, totals, errors] : additions) {
    for (Index c = 0; c < cols; c += lanes) {
      Pack total = load(totals + c), error = load(errors + c);
      advance<Aggregation::Sum>(total, error, load_or(row + c, cols - c, 0));
      store(total, totals + c);
      store(error, errors + c);
    }
  }
}

void scan_block_across(const kernels::ScanBlock& block) {
  const hn::CappedTag<double, 1> one;
  const auto [from, to, rows, cols, step] = block;
  for (Index r = 0; r < rows; ++r) {
    auto total = hn::Zero(one), error = total;
    for (Index i = r * step; i < r * step + cols; ++i)
      hn::StoreU(advance<Aggregation::Sum>(total, error, hn::LoadU(one, from + i)), one, to + i);
  }
}

}  // namespace hoplop::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hoplop {

HWY_EXPORT(scan_block_down);
HWY_EXPORT(add_each_row);
HWY_EXPORT(scan_block_across);

void kernels::scan_down(Aggregation how, const ScanBlock& block, double* totals, double* errors) {
  HWY_DYNAMIC_DISPATCH(scan_block_down)(how, block, totals, errors);
}

void kernels::add_rows(std::span<const RowAddition> additions, Index cols) {
  HWY_DYNAMIC_DISPATCH(add_each_row)(additions, cols);
}

void kernels::scan_across(const ScanBlock& block) { HWY_DYNAMIC_DISPATCH(scan_block_across)(block); }

}  // namespace hoplop
#endif
