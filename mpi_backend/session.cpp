#include "mpi_backend/session.hpp"

#include <sched.h>
#include <unistd.h>

#include "mpi_backend/blocked/limits.hpp"
#include "mpi_backend/jobs/driver.hpp"
#include "runtime/base/parallel.hpp"

namespace hoplop::mpi {
namespace {

// Each CPU counts for the ranks that may run on it in equal parts. Methods depend on the budget, so all ranks take
// the smallest.
void share_machine(const SessionOptions& options) {
  cpu_set_t own;
  CPU_ZERO(&own);
  sched_getaffinity(0, sizeof own, &own);
  std::vector<int> users(CPU_SETSIZE);
  int neighbours = 0;
  world::gather_on_machine(world::bytes_of(&own, 1), [&](const std::byte* bytes) {
    cpu_set_t cpus;
    std::memcpy(&cpus, bytes, sizeof cpus);
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) users[cpu] += CPU_ISSET(cpu, &cpus);
    ++neighbours;
  });
  double cpus = 0;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu)
    if (CPU_ISSET(cpu, &own)) cpus += 1.0 / users[cpu];
  const bool driver_works_alone = lops::settings().exec == lops::ExecMode::SingleNode;
  if (!options.sets_threads && !driver_works_alone) set_thread_count(std::max(1, static_cast<int>(cpus + 0.01)));
  memory_share =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGE_SIZE)) / neighbours;
  const double budget = memory_budget() / (options.sets_memory || driver_works_alone ? 1 : neighbours);
  set_memory_budget(world::combined(budget, [](double& least, double more) { least = std::min(least, more); }));
}

int drive_ranks(FunctionRef<int()> drive) {
  static auto* const driver = new Driver;  // Never destroyed: handles may outlive the session.
  if (distributes_everything() || (world::size() > 1 && lops::settings().exec == lops::ExecMode::Hybrid))
    lops::cluster = driver;
  const int status = drive();
  lops::cluster = nullptr;
  driver->stop(status);
  return status;
}

}  // namespace

int run_session(const SessionOptions& options, FunctionRef<int()> drive) {
  if (!world::was_launched()) return drive();
  world::start();
  share_machine(options);
  world::traffic() = {};
  if (!world::is_driver()) lops::settings().explain_hops = lops::settings().explain_lops = false;
  const int status = world::is_driver() ? drive_ranks(drive) : Server().serve_driver(options.loop_share);
  world::finish();
  return status;
}

int ranks_for_loop(double bytes) { return lops::ranks_are_available() && bytes <= replica_limit() ? world::size() : 1; }

std::vector<Value> spread_loop(std::span<Value> inputs, LoopShare own_share) {
  return static_cast<Driver*>(lops::cluster)->spread(inputs, own_share);
}

}  // namespace hoplop::mpi
