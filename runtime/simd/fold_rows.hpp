// Reduces each row of a panel to one number. Included once for each SIMD target, like pack.hpp.
#if defined(HOPLOP_SIMD_FOLD_ROWS) == defined(HWY_TARGET_TOGGLE)
#ifdef HOPLOP_SIMD_FOLD_ROWS
#undef HOPLOP_SIMD_FOLD_ROWS
#else
#define HOPLOP_SIMD_FOLD_ROWS
#endif

#include "runtime/simd/pack.hpp"

HWY_BEFORE_NAMESPACE();
namespace hoplop::HWY_NAMESPACE {

// A Fold has a State, an `identity` cell, and start(Pack), add(State, Pack), merge(State, State) and finish(State).

// A Fold whose state is just the result so far.
template <class Op>
struct SimpleFold : Op {
  using State = Pack;
  static HWY_INLINE State start(Pack x) { return x; }
  static HWY_INLINE State add(State state, Pack x) { return Op::merge(state, x); }
  static HWY_INLINE Pack finish(State state) { return state; }
};

struct PlainAddition {
  static constexpr double identity = 0;
  static HWY_INLINE Pack merge(Pack x, Pack y) { return x + y; }
};

struct PackPair {
  Pack first, second;
};

#if HWY_TARGET != HWY_SCALAR
HWY_INLINE Pack even_lanes(Pack low, Pack high) { return hn::ConcatEven(tag, high, low); }
HWY_INLINE Pack odd_lanes(Pack low, Pack high) { return hn::ConcatOdd(tag, high, low); }
HWY_INLINE PackPair even_lanes(PackPair low, PackPair high) {
  return {even_lanes(low.first, high.first), even_lanes(low.second, high.second)};
}
HWY_INLINE PackPair odd_lanes(PackPair low, PackPair high) {
  return {odd_lanes(low.first, high.first), odd_lanes(low.second, high.second)};
}
#endif

// Lane i of the result merges all lanes of `state_of(first + i)`. Sharing the shuffles among `lanes` rows makes this
// several times cheaper than reducing each row's pack on its own.
template <class Fold, Index count = lanes, class StateOf>
HWY_INLINE typename Fold::State merge_lanes(const StateOf& state_of, Index first = 0) {
  if constexpr (count == 1) {
    return state_of(first);
  } else {
    const auto low = merge_lanes<Fold, count / 2>(state_of, first);
    const auto high = merge_lanes<Fold, count / 2>(state_of, first + count / 2);
    return Fold::merge(even_lanes(low, high), odd_lanes(low, high));
  }
}

// `cells(r, c)` gives the pack that starts at that cell, or that is computed from it.
template <class Fold, class Cells>
HWY_INLINE typename Fold::State fold_long_row(const Cells& cells, Index r, Index cols) {
  auto a = Fold::start(cells(r, 0)), b = Fold::start(cells(r, lanes));
  auto c = Fold::start(cells(r, 2 * lanes)), d = Fold::start(cells(r, 3 * lanes));
  Index at = 4 * lanes;
  for (; at + 4 * lanes <= cols; at += 4 * lanes) {
    a = Fold::add(a, cells(r, at));
    b = Fold::add(b, cells(r, at + lanes));
    c = Fold::add(c, cells(r, at + 2 * lanes));
    d = Fold::add(d, cells(r, at + 3 * lanes));
  }
  for (; at < cols; at += lanes)
    a = Fold::add(a, hn::IfThenElse(first_lanes(cols - at), cells(r, at), splat(Fold::identity)));
  return Fold::merge(Fold::merge(a, b), Fold::merge(c, d));
}

// Folds `count` short rows side by side, so that their chains of dependent steps overlap.
template <class Fold, Index count = lanes, class Cells>
HWY_INLINE void fold_short_rows(const Cells& cells, const Index* rows, Index cols, typename Fold::State* states) {
  const Index last = (cols - 1) / lanes * lanes;
  const Mask inside = first_lanes(cols - last);
#pragma GCC unroll 8
  for (Index i = 0; i < count; ++i)
    states[i] = Fold::start(hn::IfThenElse(inside, cells(rows[i], last), splat(Fold::identity)));
  for (Index at = 0; at < last; at += lanes) {
#pragma GCC unroll 8
    for (Index i = 0; i < count; ++i) states[i] = Fold::add(states[i], cells(rows[i], at));
  }
}

// There must be at least one column. `out` is written a pack at a time, after its rows have been read.
template <class Fold, class Cells>
HWY_INLINE void fold_rows(Index rows, Index cols, const Cells& cells, double* out) {
  using State = typename Fold::State;
  for (Index r = 0; r < rows; r += lanes) {
    Pack result;
    if (cols < 12 * lanes && rows == 1) {
      State state;
      fold_short_rows<Fold, 1>(cells, &r, cols, &state);
      result = Fold::finish(merge_lanes<Fold>([&](Index) HWY_ATTR { return state; }));
    } else if (cols < 12 * lanes) {
      Index group[lanes];
#pragma GCC unroll 8
      for (Index i = 0; i < lanes; ++i) group[i] = std::min(r + i, rows - 1);
      State states[lanes];
      fold_short_rows<Fold>(cells, group, cols, states);
      result = Fold::finish(merge_lanes<Fold>([&](Index i) HWY_ATTR { return states[i]; }));
    } else {
      State states[lanes];
      for (Index i = 0; i < lanes; ++i)
        states[i] = r + i < rows ? fold_long_row<Fold>(cells, r + i, cols) : Fold::start(splat(Fold::identity));
      result = Fold::finish(merge_lanes<Fold>([&](Index i) HWY_ATTR { return states[i]; }));
    }
    store_some(result, out + r, rows - r);
  }
}

}  // namespace hoplop::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
