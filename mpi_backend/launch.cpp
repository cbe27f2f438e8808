#include "mpi_backend/launch.hpp"

#include <sched.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <fstream>
#include <set>

#include "mpi_backend/transport/world.hpp"
#include "runtime/base/borrowed_cpus.hpp"
#include "runtime/base/host.hpp"

namespace hoplop::mpi {
namespace {

// How the ranks on this machine are bound.
struct Binding {
  cpu_set_t own{};
  std::vector<int> users = std::vector<int>(CPU_SETSIZE);  // The ranks that may run on each CPU.
  int ranks = 0;
};

const Binding& binding() {
  static const Binding known = [] {
    Binding found;
    sched_getaffinity(0, sizeof found.own, &found.own);
    world::gather_on_machine(world::bytes_of(&found.own, 1), [&](const std::byte* bytes) {
      cpu_set_t cpus;
      std::memcpy(&cpus, bytes, sizeof cpus);
      for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) found.users[cpu] += CPU_ISSET(cpu, &cpus);
      ++found.ranks;
    });
    return found;
  }();
  return known;
}

// Slurm counts hardware threads, but a core is not idle while a rank may run on one of them.
int cpus_of_busy_cores() {
  std::set<std::string> cores;  // Each as the hexadecimal mask of its threads.
  int cpus = 0;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (binding().users[cpu] == 0) continue;
    std::string mask;
    if (!(std::ifstream(fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings", cpu)) >> mask)) ++cpus;
    cores.insert(mask);
  }
  for (const std::string& mask : cores)
    for (const char digit : mask)
      if (digit != ',') cpus += std::popcount(std::stoul(std::string(1, digit), nullptr, 16));
  return cpus;
}

}  // namespace

int launched_tasks() {
  // A shell from `srun --pty` is the only task of its step that anyone types into.
  const bool is_interactive = number_in_environment("SLURM_PTY_PORT") > 0;
  for (const double tasks : {number_in_environment("OMPI_COMM_WORLD_SIZE"), number_in_environment("PMI_SIZE"),
                             is_interactive ? 0 : number_in_environment("SLURM_STEP_NUM_TASKS")})
    if (tasks > 0) return static_cast<int>(tasks);
  return 1;
}

// Each CPU counts for the ranks that may run on it in equal parts.
int threads_for_this_rank() {
  double cpus = 0;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu)
    if (CPU_ISSET(cpu, &binding().own)) cpus += 1.0 / binding().users[cpu];
  return std::max(1, static_cast<int>(std::min(cpus, std::ceil(job_cpu_limit()) / binding().ranks) + 0.01));
}

int ranks_on_this_machine() { return binding().ranks; }

void offer_cpus_of_neighbours() {
  cpu_set_t all{};
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu)
    if (binding().users[cpu] > 0) CPU_SET(cpu, &all);
  offer_cpus(all, static_cast<int>(std::min<double>(CPU_COUNT(&all), std::ceil(job_cpu_limit()))));
}

std::string describe_idle_cores() {
  const double own_allocation = number_in_environment("SLURM_CPUS_ON_NODE");
  const double own_idle = own_allocation > 0 ? std::max(0.0, own_allocation - cpus_of_busy_cores()) : 0;
  const world::Terms all = world::meet({own_idle / binding().ranks, own_allocation / binding().ranks});
  if (all[0] == 0) return {};
  return fmt::format(
      "the binding of the ranks leaves {:.0f} of the {:.0f} allocated CPUs idle; start them with 'srun "
      "--cpus-per-task=N' or 'mpirun --bind-to none'",
      all[0], all[1]);
}

}  // namespace hoplop::mpi
