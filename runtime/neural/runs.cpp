#include "runtime/neural/runs.hpp"

#include "runtime/simd/targets.hpp"

#define HWY_TARGET_INCLUDE "runtime/neural/runs.cpp"
#include <hwy/foreach_target.h>

#include "runtime/simd/pack.hpp"

HWY_BEFORE_NAMESPACE();
namespace hoplop::HWY_NAMESPACE {

// Up to a pack of stops: where they lie in the table, and where their cells lie.
template <class D>
struct Stops {
  Index slot;
  Index cell;
  Index stride;
  Index count;

  static constexpr D d{};
  static constexpr Index width = hn::MaxLanes(d);

  // Lanes from `count` on hold anything.
  HWY_INLINE hn::Vec<D> cells_in(const double* cells) const {
    const double* from = cells + cell;
#if HWY_TARGET != HWY_SCALAR
    if constexpr (width > 1)
      if (stride == 2) return hn::ConcatEven(d, load(2 * count > width ? from + width : from), load(from));
#endif
    return hn::LoadU(d, from);
  }

  HWY_INLINE hn::Vec<D> slots_in(const double* table) const { return hn::LoadU(d, table + slot); }

  HWY_INLINE void write(hn::Vec<D> x, double* to) const {
    if constexpr (width > 1)
      if (count < width) return store_some(x, to, count);
    hn::StoreU(x, d, to);
  }
};

// Packs serve strides up to `widest_stride`. Short runs go cell by cell, because a partial store holds up the loads
// after it; those of different planes take turns, so that they need not wait for each other.
template <class Step>
HWY_INLINE void for_all_stops(const Runs runs, Index widest_stride, const Step& step) {
  const Index planes_in_cache = std::max(Index{1}, 2048 / runs.plane_size);
  for (Index first = 0; first < runs.planes; first += planes_in_cache) {
    const Index last = std::min(runs.planes, first + planes_in_cache);
    for (const TapRun run : runs.all) {
      const auto cover = [&](auto d, Index stride) HWY_ATTR {
        Index slot = first * runs.plane_step + run.tap * runs.tap_step + run.stop,
              cell = first * runs.plane_size + run.cell;
        for (Index plane = first; plane < last; ++plane, slot += runs.plane_step, cell += runs.plane_size)
          for (Index i = 0; i < run.count; i += Stops<decltype(d)>::width)
            step(Stops<decltype(d)>{slot + i, cell + i * stride, stride, run.count - i});
      };
      if (run.count < 4 || runs.stride > widest_stride)
        cover(hn::CappedTag<double, 1>(), runs.stride);
      else
        cover(tag, runs.stride);
    }
  }
}

template <Combine how>
void gather_as(const Runs& runs, const double* cells, double* table) {
  for_all_stops(runs, 2, [=](const auto stops) HWY_ATTR {
    auto x = stops.cells_in(cells);
    const auto old = stops.slots_in(table);
    if (how == Combine::Add) x = x + old;
    if (how == Combine::Max) x = hn::IfThenElse(hn::Or(x > old, hn::IsNaN(x)), x, old);
    stops.write(x, table + stops.slot);
  });
}

void gather_runs(const Runs& runs, Combine how, const double* cells, double* table) {
  if (how == Combine::Copy) return gather_as<Combine::Copy>(runs, cells, table);
  if (how == Combine::Add) return gather_as<Combine::Add>(runs, cells, table);
  gather_as<Combine::Max>(runs, cells, table);
}

void scatter_runs(const Runs& runs, const double* table, double* cells) {
  for_all_stops(runs, 1, [=](const auto stops) HWY_ATTR {
    stops.write(stops.cells_in(cells) + stops.slots_in(table), cells + stops.cell);
  });
}

void winners_of_runs(const Runs& runs, const double* cells, const double* maxima, double* winners) {
  for_all_stops(runs, 2, [=](const auto stops) HWY_ATTR {
    const auto x = stops.cells_in(cells), old = stops.slots_in(winners);
    const auto wins = hn::And(old < hn::Zero(stops.d), hn::Or(x == stops.slots_in(maxima), hn::IsNaN(x)));
    const auto positions = hn::MulAdd(hn::Iota(stops.d, 0), hn::Set(stops.d, static_cast<double>(stops.stride)),
                                      hn::Set(stops.d, static_cast<double>(stops.cell)));
    stops.write(hn::IfThenElse(wins, positions, old), winners + stops.slot);
  });
}

}  // namespace hoplop::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hoplop {

HWY_EXPORT(gather_runs);
HWY_EXPORT(scatter_runs);
HWY_EXPORT(winners_of_runs);

void gather_taps(const Runs& runs, Combine how, const double* cells, double* table) {
  HWY_DYNAMIC_DISPATCH(gather_runs)(runs, how, cells, table);
}

void scatter_taps(const Runs& runs, const double* table, double* cells) {
  HWY_DYNAMIC_DISPATCH(scatter_runs)(runs, table, cells);
}

void find_winners(const Runs& runs, const double* cells, const double* maxima, double* winners) {
  HWY_DYNAMIC_DISPATCH(winners_of_runs)(runs, cells, maxima, winners);
}

}  // namespace hoplop
#endif
