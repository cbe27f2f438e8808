#include "runtime/base/parallel.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_invoke.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_scheduler_observer.h>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>

#include "runtime/base/attention.hpp"
#include "runtime/base/borrowed_cpus.hpp"
#include "runtime/base/host.hpp"
#include "runtime/base/spill.hpp"

namespace hoplop {
namespace {

int available_cpus() {
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) != 0) return 1;
  return static_cast<int>(std::min<double>(CPU_COUNT(&cpus), std::ceil(job_cpu_limit())));
}

struct Offer {
  cpu_set_t own, all;
  int threads = 0;
  bool is_taken = false;
} offer;

void bind_to(const cpu_set_t& cpus) { sched_setaffinity(0, sizeof cpus, &cpus); }

// Moves each worker to the borrowed CPUs for as long as it is in an arena.
struct Rebinder final : tbb::task_scheduler_observer {
  using task_scheduler_observer::task_scheduler_observer;
  ~Rebinder() override { observe(false); }
  void on_scheduler_entry(bool is_worker) override {
    if (is_worker) bind_to(offer.all);
  }
  void on_scheduler_exit(bool is_worker) override {
    if (is_worker) bind_to(offer.own);
  }
};

// Nested parfor loops recurse on whichever thread runs them, so a worker gets as much stack as the main thread.
std::size_t stack_bytes() {
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  return std::clamp<std::size_t>(limit.rlim_cur, std::size_t{8} << 20, std::size_t{64} << 20);
}

struct Pool {
  explicit Pool(int threads)
      : limit(tbb::global_control::max_allowed_parallelism, std::max(threads, offer.threads)),
        own(threads),
        wide(std::max(offer.threads, 1)) {
    if (offer.threads > 0) rebinder.observe(true);
  }
  tbb::global_control stack{tbb::global_control::thread_stack_size, stack_bytes()};
  tbb::global_control limit;
  tbb::task_arena own, wide;
  Rebinder rebinder{wide};
};

int wanted_threads = 0;  // Until it is set, or first asked for.
Pool* pool = nullptr;    // Started by the first parallel work, and left running at exit.
thread_local int task_depth = 0;

struct TaskScope {
  TaskScope() { ++task_depth; }
  ~TaskScope() { --task_depth; }
};

// Isolation keeps a thread that waits for its own tasks from starting an unrelated parfor iteration meanwhile.
template <class Work>
void run_in_pool(const Work& work) {
  if (task_depth > 0) return tbb::this_task_arena::isolate(work);
  if (!pool) pool = new Pool(own_thread_count());
  const BlocksPinned pinned;
  (offer.is_taken ? pool->wide : pool->own).execute(work);
}

void run_as_task(FunctionRef<void()> work) {
  attention::stop_if_interrupted();
  const TaskScope scope;
  work();
  drop_spilled_pages();
}

// Over spilled data a task goes in short steps, to drop the pages that it leaves behind.
void run_part(Extent part, Index count, Index grain, FunctionRef<void(Extent)> body) {
  constexpr Index steps_in_all = 256;
  if (spilled_bytes() == 0) return body(part);
  for (Index steps = part.size() / std::max(grain, count / steps_in_all); steps > 1; --steps) {
    const Index end = part.begin + part.size() / steps;
    body({std::exchange(part.begin, end), end});
    drop_spilled_pages();
  }
  body(part);
}

}  // namespace

int own_thread_count() { return wanted_threads > 0 ? wanted_threads : wanted_threads = available_cpus(); }

int thread_count() { return offer.is_taken ? offer.threads : own_thread_count(); }

void offer_cpus(const cpu_set_t& cpus, int threads) {
  if (threads <= own_thread_count() || sched_getaffinity(0, sizeof offer.own, &offer.own) != 0) return;
  offer.all = cpus;
  offer.threads = threads;
}

// The main thread is rebound too, so that a worker that it starts need not wait for its CPU.
void borrow_cpus() {
  if (offer.threads > 0 && !std::exchange(offer.is_taken, true)) bind_to(offer.all);
}

void return_cpus() {
  if (std::exchange(offer.is_taken, false)) bind_to(offer.own);
}

void set_thread_count(int count) {
  if (count == wanted_threads) return;
  wanted_threads = std::max(count, 1);
  delete std::exchange(pool, nullptr);
}

bool inside_parallel_work() { return task_depth > 0; }

void run_as_parallel_work(FunctionRef<void()> work) {
  if (thread_count() == 1) return run_as_task(work);
  run_in_pool([&] { run_as_task(work); });
}

void detail::run_split(Index count, Index grain, FunctionRef<void(Extent)> body) {
  if (thread_count() == 1) return run_part({0, count}, count, grain, body);
  run_in_pool([&] {
    tbb::parallel_for(tbb::blocked_range<Index>(0, count, grain), [&](const tbb::blocked_range<Index>& part) {
      run_as_task([&] { run_part({part.begin(), part.end()}, count, grain, body); });
    });
  });
}

void parallel_invoke(FunctionRef<void()> first, FunctionRef<void()> second) {
  if (thread_count() == 1) {
    first();
    drop_spilled_pages();
    second();
    return;
  }
  // The last function runs on the calling thread, which so walks through memory forwards.
  run_in_pool([&] { tbb::parallel_invoke([&] { run_as_task(second); }, [&] { run_as_task(first); }); });
}

}  // namespace hoplop
