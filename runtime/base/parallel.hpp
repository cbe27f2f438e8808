#pragma once

#include <optional>
#include <utility>

#include "runtime/base/function_ref.hpp"
#include "runtime/base/index.hpp"

namespace hoplop {

// There is one pool of threads. These calls nest freely, and an exception in a task reaches the caller.

int thread_count();
// May be called again at any time while no parallel work is running.
void set_thread_count(int count);
// Whether the caller is a task of one of the calls below.
bool inside_parallel_work();
// Runs `work` as such a task, even if there is only one thread.
void run_as_parallel_work(FunctionRef<void()> work);

// Work below about this many simple cell operations is not worth a task.
constexpr Index cells_per_task = Index{1} << 15;

// The items that make one task, if each costs `cells_per_item`.
constexpr Index grain_for(Index cells_per_item) {
  return cells_per_item >= cells_per_task ? 1 : cells_per_task / (cells_per_item > 0 ? cells_per_item : 1);
}

// For reductions with costly partial results, and so few parts: a grain of at least `least` items that cuts `count`
// into a power of two of equal parts.
constexpr Index balanced_grain(Index count, Index least) {
  Index parts = 1;
  while (parts < 64 && count / (2 * parts) >= least) parts *= 2;
  return ceil_div(count, parts);
}

namespace detail {
void run_split(Index count, Index grain, FunctionRef<void(Extent)> body);
}

// Covers 0..count with calls of `body` on parts of roughly `grain` items or more. The cuts vary from run to run,
// so the result must not depend on them. Small work runs at once on the caller's thread.
template <class Body>
void parallel_for(Index count, Index grain, const Body& body) {
  if (count >= 2 * grain) return detail::run_split(count, grain, body);
  if (count > 0) body(Extent{0, count});
}

// Calls `body` once for each of 0..count, for work that the caller has cut itself.
template <class Body>
void parallel_each(Index count, const Body& body) {
  parallel_for(count, 1, [&](Extent part) {
    for (Index i = part.begin; i < part.end; ++i) body(i);
  });
}

void parallel_invoke(FunctionRef<void()> first, FunctionRef<void()> second);

// Folds `map(part)` over parts of at most `grain` items with `merge(left&, right&&)`. The cuts, which are multiples
// of `grain`, and the order of merging follow from the sizes alone, so threads never show in the result.
template <class Map, class Merge>
auto parallel_reduce(Extent all, Index grain, const Map& map, const Merge& merge) -> decltype(map(all)) {
  if (all.size() <= grain) return map(all);
  const Index middle = all.begin + ceil_div(all.size(), grain) / 2 * grain;
  std::optional<decltype(map(all))> left, right;
  parallel_invoke(
      [&] {
        left.emplace(parallel_reduce({all.begin, middle}, grain, map, merge));
      },
      [&] {
        right.emplace(parallel_reduce({middle, all.end}, grain, map, merge));
      });
  merge(*left, std::move(*right));
  return std::move(*left);
}

}  // namespace hoplop
