#pragma once

#include "lops/lop.hpp"

namespace hoplop::mpi {

// As `place`, for a fused operator.
void place_fused(lops::Lop& lop);

// Runs the strip program on each rank's band, and merges what its sinks have reduced in one Allreduce. Inputs that
// do not allow that are given to its operators one by one.
std::vector<Value> run_fused(const lops::FusedOperator& fused, std::span<Value> inputs);

}  // namespace hoplop::mpi
