#include "runtime/base/heap.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "runtime/base/budget.hpp"
#include "runtime/base/mappings.hpp"

namespace hoplop {
namespace {

// Without this, malloc hands mid-sized temporaries back to the kernel and faults them in again on each use.
[[maybe_unused]] const bool malloc_is_tuned =
    mallopt(M_MMAP_THRESHOLD, 2 * huge_page) != 0 && mallopt(M_TRIM_THRESHOLD, 16 * huge_page) != 0;

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr std::size_t shortest_stride = std::size_t{1} << 18;
constexpr std::size_t longest_stride = std::size_t{1} << 23;

// The bytes that this thread may still ask for before it measures the process.
constinit thread_local std::size_t credit = shortest_stride;
std::atomic<bool> crowded = false;

// Under an rlimit malloc itself fails, so some untouched memory is set aside for reporting that.
std::atomic<void*> reserve = nullptr;
std::atomic<Clock::time_point> end_of_grace;

void set_reserve_aside() {
  static std::atomic<bool> done = false;
  const double limit = std::min(address_limit().bytes, data_limit().bytes);
  if (std::isfinite(limit) && !done.exchange(true))
    reserve = std::malloc(static_cast<std::size_t>(std::min(limit / 16, 64e6)));
}

[[noreturn]] void fail(std::size_t bytes) {
  const HeapUnwatched unwatched;
  leave_room_for_error();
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
  set_reserve_aside();
  const auto more = static_cast<double>(bytes);
  if (more > memory_limit().bytes) fail(bytes);
  const double heap = make_room_for_heap(more);
  crowded = heap > resident_budget() / 2;
  const bool is_reporting = bytes < 2 * longest_stride && Clock::now() < end_of_grace.load();
  if (!is_reporting && !is_safely_resident(resident_memory().anonymous + more)) {
    malloc_trim(0);
    if (!is_safely_resident(resident_memory().anonymous + more)) fail(bytes);
  }
  note_heap_beyond_budget(heap);
  errno = callers_errno;
}

[[gnu::noinline]] void* allocate_again(std::size_t bytes) {
  if (HeapUnwatched::is_on()) throw std::bad_alloc();
  unmap_idle_mappings();
  void* block = std::malloc(bytes);
  if (!block) fail(bytes);
  return block;
}

}  // namespace

void* heap_allocate(std::size_t bytes) {
  if (bytes < credit)
    credit -= bytes;
  else
    measure_before(bytes);
  void* block = std::malloc(bytes);
  return block ? block : allocate_again(bytes);
}

void heap_free(void* block, std::size_t bytes) {
  credit = std::min(credit + bytes, longest_stride);
  std::free(block);
}

bool heap_is_crowded() { return crowded.load(std::memory_order_relaxed); }

void leave_room_for_error() {
  std::free(reserve.exchange(nullptr));
  end_of_grace = Clock::now() + 1s;
}

void trim_heap() {
  static std::atomic<Clock::time_point> next;
  if (Clock::now() < next.load()) return;
  malloc_trim(0);
  next = Clock::now() + 1s;
}

}  // namespace hoplop

#if !HOPLOP_SANITIZED
// The forms for arrays and without exceptions call these.
void* operator new(std::size_t bytes) { return hoplop::heap_allocate(bytes); }
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t bytes) noexcept { hoplop::heap_free(block, bytes); }
#endif
