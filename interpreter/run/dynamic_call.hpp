#pragma once

#include <vector>

#include "interpreter/compile/program.hpp"

namespace hoplop {

struct BoundCall {
  const Function* callee;
  std::vector<Value> arguments;  // One for each parameter.
};

// Finds the function of an Exit::DynamicCall step from the values of its operands, and orders the arguments.
BoundCall bind_dynamic_call(Program& program, const Step& step, std::vector<Value> operands);

// `eval` gives a matrix, whatever the function's first output is.
Value as_eval_result(Value output, const Function& callee);

}  // namespace hoplop
