#pragma once

#include "interpreter/run/parfor_worker.hpp"

// A parfor whose data is small runs on all ranks. Each compiles the script for itself, and takes every n-th task.
namespace hoplop {

// The ranks that could run this parfor on these values: 1 if it is better off on the driver.
int ranks_for_parfor(Program& program, const Function& function, const Step& start, const LoopRange& range,
                     std::span<const Value> values);

// On the driver. Merges the changes of all iterations into `frame` and into the job's InPlace variables.
void run_parfor_on_ranks(Program& program, ParforJob& job, Value* frame);

// On any other rank, as its mpi::LoopShare. `script` need not have its text.
Value serve_parfor(const Script& script, std::span<Value> inputs, int rank, int ranks);

}  // namespace hoplop
