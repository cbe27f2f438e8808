#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "hops/ops/table.hpp"
#include "runtime/base/error.hpp"
#include "runtime/value/value.hpp"

namespace hoplop::hops {

// The position of a variable in its function's frame.
using Slot = std::int32_t;
constexpr Slot no_slot = -1;

// One node of a statement's expression.
struct Term {
  enum class Is : std::uint8_t { Literal, Variable, Call };

  Is is = Is::Literal;
  Location where = Location::Unknown;

  Value literal;  // Unset for an optional argument that was left out.

  Slot slot = no_slot;
  bool invariant = false;  // The variable does not change while the innermost loop around the block runs.

  const Operator* op = nullptr;
  std::vector<std::int32_t> arguments;  // Earlier terms of the statement, one for each parameter of `op`.
};

struct Statement {
  std::vector<Term> terms;  // In the order of evaluation; the last is the statement's value.
  Slot target = no_slot;
  // The variables that this statement reads or sets and whose value nothing reads afterwards. They become unset.
  std::vector<Slot> dead_after;
};

// Straight-line code with no control flow and no calls of DML functions: what a HOP DAG is built from.
struct Block {
  std::vector<Statement> statements;
  // By slot, for messages and plans. The list belongs to the function, and outlives the block.
  const std::vector<std::string>* variable_names = nullptr;
  // Inside a loop: a variable that the interpreter unsets whenever it enters or leaves the innermost loop, and
  // otherwise leaves alone. Plans keep the values of invariant expressions there.
  Slot loop_memo = no_slot;
};

}  // namespace hoplop::hops
