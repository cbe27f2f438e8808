#pragma once

#include <algorithm>
#include <vector>

#include "runtime/base/parallel.hpp"
#include "runtime/base/progress.hpp"

// Parallel work on the pieces of a file that behaves as if it went from front to back.
namespace hoplop::io {

// As parallel_each, but if several calls throw, the caller gets the exception of the first.
void parallel_each_in_order(Index count, FunctionRef<void(Index)> body);

// Calls `produce(i, slot)` for 0..count in parallel, and meanwhile `consume(slot)` one at a time and in order.
// A few slots are used again and again, so the memory in use does not grow with `count`.
template <class Slot, class Produce, class Consume>
void produce_and_consume(Index count, const Produce& produce, const Consume& consume) {
  const Index wave = std::min<Index>(count, std::max(8, 2 * thread_count()));
  std::vector<Slot> filling(wave), full(wave);
  Index ready = 0;
  Pass progress(count);
  const auto drain = [&] {
    for (Index i = 0; i < ready; ++i) consume(full[i]);
  };
  for (Index first = 0; first < count; first += wave) {
    const Index size = std::min(wave, count - first);
    const auto fill = [&] { parallel_each_in_order(size, [&](Index i) { produce(first + i, filling[i]); }); };
    ready > 0 ? parallel_invoke(drain, fill) : fill();
    filling.swap(full);
    ready = size;
    progress.advance(size);
  }
  drain();
}

}  // namespace hoplop::io
