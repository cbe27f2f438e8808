#pragma once

#include <unordered_map>

#include "mpi_backend/jobs/rank_log.hpp"
#include "mpi_backend/jobs/request.hpp"
#include "mpi_backend/session.hpp"

namespace hoplop::mpi {

// What every rank does for a request, the driver's own included, and what it keeps between requests.
class Server {
 public:
  // The driver's results, among which distributed matrices are as the ranks see them. Throws a world::Failure on
  // every rank, or on none. `loop_share` is only used to Spread.
  std::vector<Value> serve(Request& request, LoopShare loop_share);

  // On the other ranks: serves until told to stop, and gives the exit status.
  int serve_driver(LoopShare loop_share);

 private:
  Value load(Input& input);
  std::vector<Value> run(Request& request, std::span<Value> inputs);

  std::unordered_map<StoreId, Value> store_;
  std::unordered_map<std::int64_t, std::unique_ptr<lops::Job>> jobs_;
  RankLog log_;
};

// What stays on the ranks of a job's result, if anything: itself, or the first of an operator's several results.
Value* distributed_part(Value& result);

}  // namespace hoplop::mpi
