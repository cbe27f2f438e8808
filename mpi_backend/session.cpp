#include "mpi_backend/session.hpp"

#include "mpi_backend/blocked/limits.hpp"
#include "mpi_backend/jobs/driver.hpp"
#include "mpi_backend/launch.hpp"
#include "runtime/base/budget.hpp"
#include "runtime/base/parallel.hpp"
#include "runtime/base/scratch.hpp"
#include "runtime/text/output.hpp"

namespace hoplop::mpi {
namespace {

double least_of_all_ranks(double own) {
  return world::combined(own, [](double& least, double more) { least = std::min(least, more); });
}

// Methods depend on the budget, so all ranks plan with the smallest.
void share_machine(const SessionOptions& options) {
  const int neighbours = ranks_on_this_machine();
  const bool ranks_work = lops::settings().exec != lops::ExecMode::SingleNode;
  if (ranks_work) share_memory_among(neighbours);
  if (ranks_work && !options.sets_threads) set_thread_count(threads_for_this_rank());
  if (ranks_work && !options.sets_threads && world::is_driver()) offer_cpus_of_neighbours();
  const std::string idle_cores = describe_idle_cores();
  if (ranks_work && !options.sets_threads && !idle_cores.empty() && world::is_driver())
    write_note("hoplop: note: " + idle_cores);
  memory_share = (job_memory_limit().bytes + scratch_room()) / neighbours;
  plan_within(least_of_all_ranks(memory_budget()));
  spill_share = least_of_all_ranks(std::min(scratch_room() / neighbours, address_limit().bytes));
}

// Each would run the whole script, and overwrite the files of the others.
int refuse_copies() {
  write_note(
      fmt::format("hoplop: error: {} tasks were started, but no MPI joins them; use 'srun --mpi=pmix' or Open MPI's "
                  "mpirun, or start one task",
                  launched_tasks()));
  return 1;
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
  const bool may_clash = options.runs_script && launched_tasks() > 1;
  if (!world::was_launched()) return may_clash ? refuse_copies() : drive();
  world::start();
  if (world::size() == 1 && may_clash) {
    world::finish();
    return refuse_copies();
  }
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
