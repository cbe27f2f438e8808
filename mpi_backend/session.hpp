#pragma once

#include <span>
#include <vector>

#include "runtime/value/value.hpp"

namespace hoplop::mpi {

// Runs one rank's share of a parfor, on values that are local and the same on every rank.
using LoopShare = FunctionRef<Value(std::span<Value> inputs, int rank, int ranks)>;

struct SessionOptions {
  // Otherwise the ranks on a machine divide its CPUs.
  bool sets_threads;
  bool runs_script;      // Otherwise, as for -help, copies that no MPI joins do no harm.
  LoopShare loop_share;  // For the ranks other than the driver.
};

// Runs `drive` on rank 0 while the other ranks serve its jobs, and gives every rank its exit status.
// Without a launcher it only calls `drive`, and MPI is never started. The settings must be in place by then.
int run_session(const SessionOptions& options, FunctionRef<int()> drive);

// The ranks over which the driver may spread a parfor that needs this many bytes on each: 1 if it may not.
int ranks_for_loop(double bytes);

// Gives the inputs to every rank, and returns what each one's share gave. Lists must hold no remote matrices.
std::vector<Value> spread_loop(std::span<Value> inputs, LoopShare own_share);

}  // namespace hoplop::mpi
