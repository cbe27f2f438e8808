#pragma once

#include <chrono>
#include <list>
#include <mutex>

#include "lops/cluster.hpp"
#include "mpi_backend/jobs/server.hpp"

namespace hoplop::mpi {

// Rank 0's side of the protocol. It keeps nothing for a matrix but its id.
class Driver final : public lops::Cluster {
 public:
  bool has_form(const lops::Lop& lop) const override;
  void place(lops::Lop& lop) const override;
  bool wants(const lops::Lop& lop, std::span<const Value> inputs) const override;
  bool should_collect(const lops::Job& job, const Matrix& input) const override;
  void expect_local_work(Index cells) override;
  std::vector<Value> run(const lops::Job& job, std::span<Value> inputs) override;
  lops::ClusterProfile profile() override;

  std::vector<Value> spread(std::span<Value> inputs, LoopShare own_share);
  void stop(int status);

  // For handles.
  Value fetch(StoreId id, Region region);  // A frame comes whole.
  void free_later(StoreId id);

 private:
  // A local matrix of which the ranks keep a copy, or their bands.
  struct Sent {
    std::uint64_t version;
    StoreId id;
    double bytes_per_rank;
    bool is_scattered;
  };

  Input input_for(Value value);
  Input input_for_local(Matrix x);
  void forget_old_copies();

  std::vector<Value> submit(Request request, std::span<Value> inputs, LoopShare own_share);
  std::vector<Value> submit(Request request, std::span<Value> inputs = {});

  Server server_;
  std::chrono::steady_clock::time_point last_request_;
  std::list<Sent> sent_;  // The last used first.
  std::mutex frees_mutex_;
  std::vector<StoreId> frees_;
  std::int64_t last_id_ = 0;  // Jobs and matrices are numbered together.
  Index jobs_run_ = 0;
  double bytes_collected_ = 0;
};

}  // namespace hoplop::mpi
