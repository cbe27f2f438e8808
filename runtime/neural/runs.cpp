#include "runtime/neural/runs.hpp"

#include "runtime/simd/targets.hpp"

#define HWY_TARGET_INCLUDE "runtime/neural/runs.cpp"
#include <hwy/foreach_target.h>

#include "runtime/simd/pack.hpp"

HWY_BEFORE_NAMESPACE();
namespace hoplop::HWY_NAMESPACE {

// Lanes from `count` on hold anything.
HWY_INLINE Pack load_strided(const double* from, Index stride, Index count) {
  if (stride == 1) return load(from);
#if HWY_TARGET != HWY_SCALAR
  if (stride == 2) return hn::ConcatEven(tag, load(2 * count > lanes ? from + lanes : from), load(from));
#endif
  HWY_ALIGN double cells[lanes] = {};
  for (Index i = 0; i < std::min(count, lanes); ++i) cells[i] = from[i * stride];
  return load(cells);
}

HWY_INLINE void store_up_to(Pack x, double* to, Index count) {
  count >= lanes ? store(x, to) : store_some(x, to, count);
}

template <Combine how>
void gather_as(const Runs& runs, const double* plane, double* table) {
  const Index stride = runs.stride, tap_step = runs.tap_step;
  for (const TapRun run : runs.all) {
    double* out = table + run.tap * tap_step + run.stop;
    for (Index i = 0; i < run.count; i += lanes) {
      Pack x = load_strided(plane + run.cell + i * stride, stride, run.count - i);
      if (how == Combine::Add) x = x + load(out + i);
      if (how == Combine::Max) x = hn::IfThenElse(hn::Or(x > load(out + i), is_nan(x)), x, load(out + i));
      store_up_to(x, out + i, run.count - i);
    }
  }
}

void gather_runs(const Runs& runs, Combine how, const double* plane, double* table) {
  if (how == Combine::Copy) return gather_as<Combine::Copy>(runs, plane, table);
  if (how == Combine::Add) return gather_as<Combine::Add>(runs, plane, table);
  gather_as<Combine::Max>(runs, plane, table);
}

void scatter_runs(const Runs& runs, const double* table, double* plane) {
  const Index stride = runs.stride, tap_step = runs.tap_step;
  for (const TapRun run : runs.all) {
    const double* from = table + run.tap * tap_step + run.stop;
    double* out = plane + run.cell;
    if (stride == 1)
      for (Index i = 0; i < run.count; i += lanes) store_up_to(load(out + i) + load(from + i), out + i, run.count - i);
    else
      for (Index i = 0; i < run.count; ++i) out[i * stride] += from[i];
  }
}

// Going backwards leaves the first of equal cells.
void winners_of_runs(const Runs& runs, const double* plane, const double* maxima, double* winners) {
  const Index stride = runs.stride;
  const Pack offsets = hn::Iota(tag, 0) * splat(static_cast<double>(stride));
  for (auto next = runs.all.rbegin(); next != runs.all.rend(); ++next) {
    const TapRun run = *next;
    for (Index i = 0; i < run.count; i += lanes) {
      const Index cell = run.cell + i * stride, stop = run.stop + i;
      const Pack x = load_strided(plane + cell, stride, run.count - i);
      const Mask wins = hn::Or(x == load(maxima + stop), is_nan(x));
      store_up_to(hn::IfThenElse(wins, splat(static_cast<double>(cell)) + offsets, load(winners + stop)),
                  winners + stop, run.count - i);
    }
  }
}

}  // namespace hoplop::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hoplop {

HWY_EXPORT(gather_runs);
HWY_EXPORT(scatter_runs);
HWY_EXPORT(winners_of_runs);

void gather_taps(const Runs& runs, Combine how, const double* plane, double* table) {
  HWY_DYNAMIC_DISPATCH(gather_runs)(runs, how, plane, table);
}

void scatter_taps(const Runs& runs, const double* table, double* plane) {
  HWY_DYNAMIC_DISPATCH(scatter_runs)(runs, table, plane);
}

void find_winners(const Runs& runs, const double* plane, const double* maxima, double* winners) {
  HWY_DYNAMIC_DISPATCH(winners_of_runs)(runs, plane, maxima, winners);
}

}  // namespace hoplop
#endif
