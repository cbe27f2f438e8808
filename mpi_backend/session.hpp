#pragma once

#include "runtime/base/function_ref.hpp"

namespace hoplop::mpi {

// Runs `drive` on rank 0 while the other ranks serve its jobs, and gives every rank its exit status.
// Without a launcher it only calls `drive`, and MPI is never started. The settings must be in place by then.
int run_session(FunctionRef<int()> drive);

}  // namespace hoplop::mpi
