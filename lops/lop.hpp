#pragma once

#include <memory>
#include <vector>

#include "hops/ops/table.hpp"
#include "lops/fused_operator.hpp"

namespace hoplop::lops {

// Where a value lies while a plan runs.
struct Operand {
  enum class In : std::uint8_t { Variable, Temporary, Constant, Hoisted };

  In in = In::Constant;
  bool last_use = false;  // The reader takes the value away, which frees it or lets a kernel overwrite it.
  std::int32_t index = 0;

  using Place = std::pair<In, std::int32_t>;
  Place place() const { return {in, index}; }
};

struct Registers {
  Value* spaces[4];  // By Operand::In.

  Value*& space(Operand::In in) { return spaces[static_cast<int>(in)]; }
  Value& operator[](Operand operand) const { return spaces[static_cast<int>(operand.in)][operand.index]; }
  Value fetch(Operand operand) const {
    return operand.last_use ? std::move((*this)[operand]) : Value((*this)[operand]);
  }
};

struct Job;

// A low-level operator: a kernel of the operator table, a fused operator, an MPI job, or with none a plain copy.
struct Lop {
  const hops::Operator* op = nullptr;
  std::shared_ptr<const FusedOperator> fused;
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;  // One, or one for each sink. With `last_use`, the value is dropped at once.
  Location where = Location::Unknown;

  std::vector<hops::Facts> input_facts;
  std::vector<hops::Facts> output_facts;

  // Beside a kernel or a fused operator, this is the same work for the ranks, should the real inputs call for them.
  std::shared_ptr<const Job> job;
  std::string_view method;    // How the ranks are expected to run it; empty for CP.
  bool is_piecewise = false;  // Whether that method touches only a few cells.

  bool is_job() const { return job && !op && !fused; }
  std::string_view name() const { return op ? op->name() : fused ? fused->name() : job ? "job" : "copy"; }
};

}  // namespace hoplop::lops
