#pragma once

#include "lops/lop.hpp"

namespace hoplop::mpi {

// On the driver: these three answer for lops::Cluster.
bool has_form(const lops::Lop& lop);
void place(lops::Lop& lop);
bool wants_ranks(const lops::Lop& lop, std::span<const Value> inputs);

// On every rank: runs a LOP of a job.
std::vector<Value> run_together(const lops::Lop& lop, std::span<Value> inputs);

}  // namespace hoplop::mpi
