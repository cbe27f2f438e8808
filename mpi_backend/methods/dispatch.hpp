#pragma once

#include "lops/lop.hpp"
#include "runtime/reorganize/indexing.hpp"

namespace hoplop::mpi {

// On the driver: these three answer for lops::Cluster.
bool has_form(const lops::Lop& lop);
void place(lops::Lop& lop);
bool wants_ranks(const lops::Lop& lop, std::span<const Value> inputs);

// What a call of "[]" or "single cell" reads of its matrix. Throws if that is out of bounds.
Region sliced_region(const hops::Operator& op, std::span<Value> arguments);

// On every rank: runs a LOP of a job.
std::vector<Value> run_together(const lops::Lop& lop, std::span<Value> inputs);

}  // namespace hoplop::mpi
