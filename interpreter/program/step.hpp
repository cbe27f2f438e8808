#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "interpreter/code/routes.hpp"
#include "interpreter/program/parfor_plan.hpp"
#include "lops/runnable_block.hpp"

namespace hoplop {

using hops::no_slot;
using hops::Slot;

struct Function;
struct Module;

// A value that a step's exit needs: a variable, or else a literal.
struct Operand {
  Slot slot = no_slot;
  bool is_last_use = false;  // So the value may be moved out.
  Location where = Location::Unknown;
  Value literal;
};

struct Edge {
  static constexpr std::int32_t nowhere = -1;

  std::int32_t target = nowhere;  // A step of the same function.
  std::vector<Slot> drops;        // Variables that nothing reads from here on; they become unset.
};

// A call whose function is chosen when it runs.
struct DynamicCall {
  enum class Is : std::uint8_t {
    Eval,
    EvalList,
    Library,  // Of a library function with an entry point for each kind of first argument.
  };

  Is is;
  Module* caller;
  std::vector<std::string_view> labels;  // Of the arguments; empty for a positional one.
};

// How a step ends. It goes on along edges[0] unless this says otherwise.
enum class Exit : std::uint8_t {
  Jump,
  Enter,        // The first step of a function; `results` are its parameters.
  Branch,       // To edges[1] if operands[0] is false.
  IfSet,        // To edges[1] if operands[0] is not set.
  ForStart,     // Operands: from, to and perhaps a step. Sets results[0], or takes edges[1] if the range is empty.
  ForNext,      // Sets results[0], or takes edges[1] after the last iteration.
  ParforStart,  // As ForStart if the loop runs as a `for`; otherwise runs all of it and takes edges[1].
  ParforNext,   // As ForNext; in a worker it ends the iteration.
  Call,         // Of `callee`, with one operand for each parameter; `results` take its first outputs.
  DynamicCall,  // operands[0] is the function's name, and the rest are its arguments.
  Return,       // The operands are the outputs.
};

// A basic block of a function: straight-line statements, and then one piece of control.
struct Step {
  std::unique_ptr<const lops::RunnableBlock> block;  // Null if there are no statements.
  std::unique_ptr<Routes> routes = std::make_unique<Routes>();
  Exit exit = Exit::Jump;
  Slot loop_state = no_slot;  // The first of three slots: the current value, the last one, and the increment.
  std::array<Edge, 2> edges;
  std::vector<Operand> operands;
  std::vector<Slot> results;  // Set on the way along edges[0].
  Location where = Location::Unknown;
  const Function* callee = nullptr;
  std::unique_ptr<const DynamicCall> dynamic;
  std::unique_ptr<ParforPlan> parfor;
};

}  // namespace hoplop
