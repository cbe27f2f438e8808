#pragma once

#include <algorithm>
#include <cmath>

#include "lops/settings.hpp"
#include "mpi_backend/transport/world.hpp"
#include "runtime/base/memory.hpp"

// The sizes, in bytes, that steer the choice of methods. They are the same on every rank.
namespace hoplop::mpi {

inline bool distributes_everything() { return lops::settings().exec == lops::ExecMode::Mpi; }

inline double block_bytes() { return 8 * std::pow(static_cast<double>(lops::settings().block_size), 2); }

// Whether a matrix gives each rank enough work to outweigh the latency of a job, or is too much for one process.
inline bool is_worth_distributing(double bytes) {
  return distributes_everything() || bytes >= std::min(std::max(0x1p21, 0x1p16 * world::size()), memory_budget() / 16);
}

// Up to this size, a copy on every rank is the method of choice.
inline double broadcast_limit() { return std::min(8 * block_bytes(), memory_budget() / 8); }

// Up to this size, a copy on every rank is better than a much slower method.
inline double replica_limit() { return memory_budget() / 4; }

// The memory and scratch space of this machine, divided among its ranks.
inline double memory_share = 0;
// The bytes that every rank could spill when the run began. All ranks have the same number.
inline double spill_share = 0;

// Traffic that needs temporary buffers goes in rounds. Tiny blocks give a few rounds, and not thousands.
inline Index rounds_for(double bytes, double bytes_per_round) {
  const double needed = std::ceil(bytes / std::min(bytes_per_round, memory_budget() / 16));
  return static_cast<Index>(std::max({1.0, needed, std::min(3.0, std::floor(bytes / (8 * block_bytes())))}));
}

}  // namespace hoplop::mpi
