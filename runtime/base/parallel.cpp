#include "runtime/base/parallel.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_invoke.h>
#include <oneapi/tbb/task_arena.h>
#include <sched.h>

#include <algorithm>

namespace hoplop {
namespace {

int available_cpus() {
  cpu_set_t cpus;
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}

struct Pool {
  explicit Pool(int threads) : limit(tbb::global_control::max_allowed_parallelism, threads), arena(threads) {}
  tbb::global_control limit;
  tbb::task_arena arena;
};

int wanted_threads = available_cpus();
Pool* pool = nullptr;  // Started by the first parallel work, and left running at exit.
thread_local int task_depth = 0;

struct TaskScope {
  TaskScope() { ++task_depth; }
  ~TaskScope() { --task_depth; }
};

// Isolation keeps a thread that waits for its own tasks from starting an unrelated parfor iteration meanwhile.
template <class Work>
void run_in_pool(const Work& work) {
  if (task_depth > 0) return tbb::this_task_arena::isolate(work);
  if (!pool) pool = new Pool(wanted_threads);
  pool->arena.execute(work);
}

void run_as_task(FunctionRef<void()> work) {
  const TaskScope scope;
  work();
}

}  // namespace

int thread_count() { return wanted_threads; }

void set_thread_count(int count) {
  if (count == wanted_threads) return;
  wanted_threads = std::max(count, 1);
  delete std::exchange(pool, nullptr);
}

bool inside_parallel_work() { return task_depth > 0; }

void run_as_parallel_work(FunctionRef<void()> work) {
  if (wanted_threads == 1) return run_as_task(work);
  run_in_pool([&] { run_as_task(work); });
}

void detail::run_split(Index count, Index grain, FunctionRef<void(Extent)> body) {
  if (wanted_threads == 1) return body({0, count});
  run_in_pool([&] {
    tbb::parallel_for(tbb::blocked_range<Index>(0, count, grain), [&](const tbb::blocked_range<Index>& part) {
      run_as_task([&] { body({part.begin(), part.end()}); });
    });
  });
}

void parallel_invoke(FunctionRef<void()> first, FunctionRef<void()> second) {
  if (wanted_threads == 1) {
    first();
    second();
    return;
  }
  // The last function runs on the calling thread, which so walks through memory forwards.
  run_in_pool([&] { tbb::parallel_invoke([&] { run_as_task(second); }, [&] { run_as_task(first); }); });
}

}  // namespace hoplop
