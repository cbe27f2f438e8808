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

  bool same_place(const Operand& other) const { return in == other.in && index == other.index; }
};

struct Registers {
  Value* spaces[4];  // By Operand::In.

  Value& operator[](Operand operand) const { return spaces[static_cast<int>(operand.in)][operand.index]; }
  Value fetch(Operand operand) const {
    return operand.last_use ? std::move((*this)[operand]) : Value((*this)[operand]);
  }
};

// A low-level operator: a kernel of the operator table, a fused operator, or with neither a plain copy.
struct Lop {
  const hops::Operator* op = nullptr;
  std::shared_ptr<const FusedOperator> fused;
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;  // One, or one for each sink. With `last_use`, the value is dropped at once.
  Location where = Location::Unknown;

  std::vector<hops::Facts> input_facts;
  std::vector<hops::Facts> output_facts;

  std::string_view name() const { return op ? op->name() : fused ? fused->name() : "copy"; }
};

}  // namespace hoplop::lops
