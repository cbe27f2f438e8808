#pragma once

#include <string>

#include "lops/job.hpp"

namespace hoplop::lops {

struct ClusterProfile;

// The ranks, as the driver's plans see them. The MPI backend implements it.
class Cluster {
 public:
  virtual ~Cluster() = default;

  // Whether the ranks can run this LOP on some inputs.
  virtual bool has_form(const Lop& lop) const = 0;
  // If the LOP's facts say that the ranks should run it, sets its method and marks the outputs that stay there.
  virtual void place(Lop& lop) const = 0;
  // The same decision for a LOP that was placed in CP, on the inputs that it really meets.
  virtual bool wants(const Lop& lop, std::span<const Value> inputs) const = 0;
  // Whether a piecewise job has cost so much by now that this distributed input is better off on the driver.
  virtual bool should_collect(const Job& job, const Matrix& input) const = 0;

  // The driver is about to work alone on so many cells, for which it may borrow the CPUs of idle ranks.
  virtual void expect_local_work(Index cells) = 0;

  // Moves from the inputs. A fault on any rank is thrown here.
  virtual std::vector<Value> run(const Job& job, std::span<Value> inputs) = 0;

  // What the ranks have done so far.
  virtual ClusterProfile profile() = 0;
};

// Set on the driver of several ranks, and null in any other process.
inline Cluster* cluster = nullptr;

// Only the main thread talks to the ranks, and never from the iterations of a parfor that run side by side.
bool ranks_are_available();

bool is_remote(const Value& value);

// Whether this operator only passes its matrices along or looks at their shapes, so that they may stay remote.
bool takes_handles(const hops::Operator& op, bool on_list);

// The outputs of a kernel or fused operator in this process, which first fetches the remote inputs that it needs.
std::vector<Value> run_here(const Lop& lop, std::span<Value> inputs);

}  // namespace hoplop::lops
