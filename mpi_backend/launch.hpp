#pragma once

#include <string>

// What the launcher and the batch system have given this process.
namespace hoplop::mpi {

// The processes that were started together with this one, itself included, whether or not MPI joins them.
int launched_tasks();

// These two are collectives, by which the ranks on a machine divide it.
int threads_for_this_rank();
int ranks_on_this_machine();

// Lets this process borrow the CPUs of all ranks on its machine.
void offer_cpus_of_neighbours();

// A collective: empty unless a binding keeps the ranks off cores that Slurm has allocated.
std::string describe_idle_cores();

}  // namespace hoplop::mpi
