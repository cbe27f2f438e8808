#include "runtime/cell/reductions.hpp"

#include <numeric>

#include "runtime/simd/targets.hpp"

#define HWY_TARGET_INCLUDE "runtime/cell/reductions.cpp"
#include <hwy/foreach_target.h>

#include "runtime/simd/fold_rows.hpp"
#include "runtime/simd/math.hpp"

HWY_BEFORE_NAMESPACE();
namespace hoplop::HWY_NAMESPACE {

// Keeps the exact rounding error of each addition beside the sum (Knuth's two-sum).
struct CompensatedSum {
  using State = PackPair;
  static constexpr double identity = 0;
  static HWY_INLINE State start(Pack x) { return {x, hn::Zero(tag)}; }
  static HWY_INLINE State add(State state, Pack x) {
    const Pack sum = state.first + x, from_x = sum - state.first;
    return {sum, state.second + ((state.first - (sum - from_x)) + (x - from_x))};
  }
  static HWY_INLINE State merge(State a, State b) { return add({a.first, a.second + b.second}, b.first); }
  static HWY_INLINE Pack finish(State state) {
    return choose(hn::Abs(state.first) < splat(infinity), state.first + state.second, state.first);
  }
};

struct Least {
  static constexpr double identity = infinity;
  static HWY_INLINE Pack merge(Pack x, Pack y) { return least(x, y); }
};

struct Greatest {
  static constexpr double identity = -infinity;
  static HWY_INLINE Pack merge(Pack x, Pack y) { return greatest(x, y); }
};

// Beside the product, NaN marks a cell that is not finite. Without one, a zero beats an overflow in any order.
struct Multiplication {
  using State = PackPair;
  static constexpr double identity = 1;
  static HWY_INLINE State start(Pack x) { return {x, x * hn::Zero(tag)}; }
  static HWY_INLINE State merge(State a, State b) { return {a.first * b.first, a.second + b.second}; }
  static HWY_INLINE State add(State state, Pack x) { return merge(state, start(x)); }
  static HWY_INLINE Pack finish(State state) { return choose(is_nan(state.first), state.second, state.first); }
};

template <class Fold>
void fold_panel(const Panel x, double* out) {
  fold_rows<Fold>(
      x.rows, x.cols, [x](Index r, Index c) HWY_ATTR { return load(x.row(r) + c); }, out);
}

void divide_each(double* cells, Index count, double divisor, bool take_root = false) {
  for (Index i = 0; i < count; i += lanes) {
    const Pack quotient = load(cells + i) / splat(divisor);
    store_some(take_root ? hn::Sqrt(quotient) : quotient, cells + i, count - i);
  }
}

void row_means(const Panel& x, double* out) {
  fold_panel<CompensatedSum>(x, out);
  divide_each(out, x.rows, static_cast<double>(x.cols));
}

void row_spreads(const Panel x, double* out, bool take_root) {
  row_means(x, out);
  const auto squared_deviations = [x, out](Index r, Index c) HWY_ATTR {
    const Pack deviation = load(x.row(r) + c) - splat(out[r]);
    return deviation * deviation;
  };
  fold_rows<SimpleFold<PlainAddition>>(x.rows, x.cols, squared_deviations, out);
  divide_each(out, x.rows, static_cast<double>(std::max<Index>(x.cols - 1, 1)), take_root);
}

// First the extreme among the cells that are not NaN, then the last column that holds it.
template <class Extreme>
void row_positions(const Panel x, double* out) {
  const auto numbers = [x](Index r, Index c) HWY_ATTR {
    const Pack cells = load(x.row(r) + c);
    return choose(is_nan(cells), splat(Extreme::identity), cells);
  };
  fold_rows<SimpleFold<Extreme>>(x.rows, x.cols, numbers, out);
  const Pack first_positions = hn::Iota(tag, 1);
  const auto positions = [&](Index r, Index c) HWY_ATTR {
    return choose(load(x.row(r) + c) == splat(out[r]), first_positions + splat(static_cast<double>(c)), splat(1));
  };
  fold_rows<SimpleFold<Greatest>>(x.rows, x.cols, positions, out);
}

void reduce_each_row(Aggregation how, const Panel& x, double* out) {
  switch (how) {
    case Aggregation::Sum:
      return fold_panel<CompensatedSum>(x, out);
    case Aggregation::Mean:
      return row_means(x, out);
    case Aggregation::Min:
      return fold_panel<SimpleFold<Least>>(x, out);
    case Aggregation::Max:
      return fold_panel<SimpleFold<Greatest>>(x, out);
    case Aggregation::Product:
      return fold_panel<Multiplication>(x, out);
    case Aggregation::Variance:
      return row_spreads(x, out, false);
    case Aggregation::Deviation:
      return row_spreads(x, out, true);
    case Aggregation::IndexOfMin:
      return row_positions<Least>(x, out);
    case Aggregation::IndexOfMax:
      return row_positions<Greatest>(x, out);
  }
}

// Runs down `packs` packs of columns with their state in registers. The last pack has `tail` columns.
template <int packs, class Update>
HWY_INLINE void fold_down(const Panel& x, Index c, Index tail, double* state, Index period, const Update& update) {
  PackPair totals[packs];
  Pack origins[packs];
#pragma GCC unroll 4
  for (int p = 0; p < packs; ++p) {
    const double* at = state + c + p * lanes;
    totals[p] = {load(at), load(at + period)};
    origins[p] = load(at + 2 * period);
  }
  const double* row = x.data + c;
  for (Index r = 0; r < x.rows; ++r, row += x.row_step) {
#pragma GCC unroll 4
    for (int p = 0; p < packs; ++p) totals[p] = update(totals[p], load(row + p * lanes), origins[p]);
  }
#pragma GCC unroll 4
  for (int p = 0; p < packs; ++p) {
    store_some(totals[p].first, state + c + p * lanes, p + 1 < packs ? lanes : tail);
    store_some(totals[p].second, state + c + p * lanes + period, p + 1 < packs ? lanes : tail);
  }
}

template <class Update>
HWY_INLINE void fold_columns_with(const Panel& x, double* state, Index period, const Update& update) {
  Index c = 0;
  for (; c + 3 * lanes < x.cols; c += 4 * lanes) fold_down<4>(x, c, x.cols - c - 3 * lanes, state, period, update);
  for (; c < x.cols; c += lanes) fold_down<1>(x, c, x.cols - c, state, period, update);
}

template <class Op>
void fold_columns_by(const Panel& x, double* state, Index period) {
  fold_columns_with(x, state, period, [](PackPair total, Pack cells, Pack) HWY_ATTR {
    return PackPair{Op::merge(total.first, cells), total.second};
  });
}

void fold_columns(Aggregation how, const Panel& x, double* state, Index period) {
  if (how == Aggregation::Min) return fold_columns_by<Least>(x, state, period);
  if (how == Aggregation::Max) return fold_columns_by<Greatest>(x, state, period);
  if (how == Aggregation::Product)
    return fold_columns_with(
        x, state, period, [](PackPair total, Pack cells, Pack) HWY_ATTR { return Multiplication::add(total, cells); });
  if (!is_spread(how))
    return fold_columns_with(
        x, state, period, [](PackPair total, Pack cells, Pack) HWY_ATTR { return CompensatedSum::add(total, cells); });
  // Measured from one of the cells, the sums stay of the size of the spread, however large the mean.
  fold_columns_with(x, state, period, [](PackPair total, Pack cells, Pack origin) HWY_ATTR {
    const Pack offset = cells - origin;
    return PackPair{total.first + offset, hn::MulAdd(offset, offset, total.second)};
  });
}

}  // namespace hoplop::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hoplop {

HWY_EXPORT(reduce_each_row);
HWY_EXPORT(fold_columns);

void reduce_rows(Aggregation how, const Panel& x, double* out) {
  if (x.cols == 0) return static_cast<void>(std::fill_n(out, x.rows, 0.0));
  HWY_DYNAMIC_DISPATCH(reduce_each_row)(how, x, out);
}

namespace {

// The same on every SIMD target, so that the target does not show in the result.
constexpr Index cells_at_once = 32;

Index rows_side_by_side(Index cols) {
  if (cols == 0 || cols >= 4 * cells_at_once) return 1;
  const Index whole_packs = 8 / std::gcd(cols, Index{8});
  return round_up(ceil_div(cells_at_once, cols), whole_packs);
}

}  // namespace

ColumnTotals::ColumnTotals(Aggregation how, Index cols)
    : how_(how),
      cols_(cols),
      side_by_side_(rows_side_by_side(cols)),
      period_(round_up(side_by_side_ * cols, 8)),
      state_(Buffer<double>::zeros(3 * period_)),
      counts_(side_by_side_) {}

void ColumnTotals::start(const Panel& x) {
  if (how_ == Aggregation::Product) std::fill_n(state_.data(), period_, 1.0);
  if (how_ == Aggregation::Min || how_ == Aggregation::Max)
    std::fill_n(state_.data(), period_, how_ == Aggregation::Min ? infinity : -infinity);
  if (!is_spread(how_)) return;
  for (Index k = 0; k < side_by_side_; ++k) std::copy_n(x.data, cols_, &state_[2 * period_ + k * cols_]);
}

void ColumnTotals::fold(const Panel& x) {
  if (x.rows == 0 || x.cols == 0) return;
  HWY_DYNAMIC_DISPATCH(fold_columns)(how_, x, state_.data(), period_);
  const Index rows_in_use = cols_ == 1 ? x.cols : x.cols / cols_;
  for (Index k = 0; k < rows_in_use; ++k) counts_[k] += x.rows;
}

void ColumnTotals::add(const Panel& x) {
  if (x.rows == 0 || cols_ == 0) return;
  if (counts_[0] == 0) start(x);
  if (!x.is_contiguous()) return fold(x);
  const Index width = side_by_side_ * cols_, whole = x.rows / side_by_side_;
  fold({x.data, whole, width, width});
  fold({x.data + whole * width, 1, x.rows * cols_ - whole * width, width});
}

void ColumnTotals::add_all_cells(const Panel& x) {
  if (x.is_contiguous()) return add({x.data, x.rows * x.cols, 1, 1});
  for (Index r = 0; r < x.rows; ++r) add({x.row(r), x.cols, 1, 1});
}

inline Tally ColumnTotals::tally(Index col) const {
  Tally total;
  for (Index k = 0; k < side_by_side_ && counts_[k] > 0; ++k) {
    const double* state = &state_[k * cols_ + col];
    Tally part{static_cast<double>(counts_[k]), state[0], state[period_]};
    if (is_spread(how_)) {
      const double mean_offset = part.value / part.count;
      part = {part.count, state[2 * period_] + mean_offset, part.detail - part.value * mean_offset};
    }
    total.merge(how_, part);
  }
  return total;
}

std::vector<Tally> ColumnTotals::tallies() const {
  std::vector<Tally> totals(cols_);
  for (Index c = 0; c < cols_; ++c) totals[c] = tally(c);
  return totals;
}

void ColumnTotals::write_results(double* out) const {
  for (Index c = 0; c < cols_; ++c) out[c] = tally(c).result(how_, Margin::Cols);
}

}  // namespace hoplop
#endif
