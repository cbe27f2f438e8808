#include "runtime/base/heap.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "runtime/base/budget.hpp"
#include "runtime/base/mappings.hpp"

namespace hoplop {
namespace {

// Without this, malloc hands mid-sized temporaries back to the kernel and faults them in again on each use.
[[maybe_unused]] const bool malloc_is_tuned =
    mallopt(M_MMAP_THRESHOLD, 2 * huge_page) != 0 && mallopt(M_TRIM_THRESHOLD, 16 * huge_page) != 0;

constexpr std::size_t shortest_stride = std::size_t{1} << 18;
constexpr std::size_t longest_stride = std::size_t{1} << 23;

// The bytes that this thread may still ask for before it measures the process.
constinit thread_local std::size_t credit = shortest_stride;
std::atomic<bool> crowded = false;

// Keeps the message from failing in turn, where the system has refused.
[[noreturn]] void fail(std::size_t bytes) {
  const HeapUnwatched unwatched;
  const double in_use = resident_memory().anonymous + static_cast<double>(spilled_bytes());
  throw OutOfMemory(describe_shortage(static_cast<double>(bytes), in_use));
}

void note_heap_beyond_budget(double heap) {
  constexpr double own_needs = 64e6;
  static std::atomic<bool> noted = false;
  if (heap < resident_budget() + own_needs || noted.exchange(true)) return;
  std::fputs(fmt::format("hoplop: note: strings, lists and tiny matrices cannot spill, and take {}, beyond the memory "
                         "budget of {}\n",
                         describe_bytes(heap), describe_bytes(resident_budget()))
                 .c_str(),
             stderr);
}

[[gnu::noinline]] void measure_before(std::size_t bytes) {
  if (HeapUnwatched::is_on()) return;
  const HeapUnwatched unwatched;
  const int callers_errno = errno;
  credit = std::clamp(static_cast<std::size_t>(resident_budget() / 128), shortest_stride, longest_stride);
  const auto more = static_cast<double>(bytes);
  if (more > memory_limit().bytes) fail(bytes);
  const double heap = make_room_for_heap(more);
  crowded = heap > resident_budget() / 2;
  if (!is_safely_resident(resident_memory().anonymous + more)) {
    malloc_trim(0);
    if (!is_safely_resident(resident_memory().anonymous + more)) fail(bytes);
  }
  note_heap_beyond_budget(heap);
  errno = callers_errno;
}

}  // namespace

void* heap_allocate(std::size_t bytes) {
  if (bytes < credit)
    credit -= bytes;
  else
    measure_before(bytes);
  void* block = std::malloc(bytes);
  if (block) return block;
  if (HeapUnwatched::is_on()) throw std::bad_alloc();
  fail(bytes);
}

void heap_free(void* block, std::size_t bytes) {
  credit = std::min(credit + bytes, longest_stride);
  std::free(block);
}

bool heap_is_crowded() { return crowded.load(std::memory_order_relaxed); }

void trim_heap() {
  using Clock = std::chrono::steady_clock;
  static std::atomic<Clock::time_point> next;
  if (Clock::now() < next.load()) return;
  malloc_trim(0);
  next = Clock::now() + std::chrono::seconds(1);
}

}  // namespace hoplop

#if !HOPLOP_SANITIZED
// The forms for arrays and without exceptions call these.
void* operator new(std::size_t bytes) { return hoplop::heap_allocate(bytes); }
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t bytes) noexcept { hoplop::heap_free(block, bytes); }
#endif
