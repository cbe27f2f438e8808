#pragma once

#include "lops/lop.hpp"

namespace hoplop::lops {

// LOPs that all ranks run together. They have registers of their own, of which the first hold the inputs.
struct Job {
  using LopRunner = FunctionRef<std::vector<Value>(const Lop&, std::span<Value>)>;

  std::vector<Lop> lops;  // Every operand is a Temporary.
  std::int32_t registers = 0;
  std::vector<std::int32_t> results;

  // The rest stays on the driver.
  std::vector<Lop> listing;        // The same LOPs with the plan's operands, for -explain.
  bool from_local_inputs = false;  // Whether the job is worth running when no input is distributed.
  bool is_piecewise = false;       // Whether all that it does on the ranks is read or write a few cells.
  mutable std::int64_t id = 0;     // 0 until the ranks know the job.
  mutable std::int64_t runs = 0;

  // Moves from the inputs. `run_one` is called for every LOP but copies.
  std::vector<Value> run(std::span<Value> inputs, LopRunner run_one) const;
};

// A job with the inputs and outputs of `lop`.
std::shared_ptr<const Job> job_of(const Lop& lop);

// One LOP that does the work of these, which follow each other in a plan, as a job.
Lop pack(std::span<const Lop> lops);

}  // namespace hoplop::lops
