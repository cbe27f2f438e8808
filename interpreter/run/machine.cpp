#include "interpreter/run/machine.hpp"

#include <new>

#include "interpreter/code/execute.hpp"
#include "interpreter/run/dynamic_call.hpp"
#include "interpreter/run/operands.hpp"
#include "interpreter/run/parfor.hpp"
#include "lops/statistics.hpp"
#include "runtime/frame/frame.hpp"
#include "runtime/scalar/cast.hpp"
#include "runtime/value/list.hpp"

namespace hoplop {
namespace {

// Converts a scalar to the declared type of its parameter.
void convert_argument(Value& argument, const ast::Declaration& parameter, const Function& callee) {
  if (argument.kind() == parameter.scalar_type || parameter.scalar_type == Kind::None || !argument.is_scalar()) return;
  try {
    argument = cast_scalar(argument, parameter.scalar_type);
  } catch (const Error& error) {
    throw Error("{}, as the argument '{}' of {} must be", error.what(), parameter.name, callee.name());
  }
}

Value take_output(const Function& callee, const Step& exit, std::size_t i, Value* frame) {
  const ast::Declaration& output = callee.syntax->outputs[i];
  Value& value = frame[exit.operands[i].slot];
  if (value.is_none()) throw Error("{} did not set its output '{}'", callee.name(), output.name);
  if (output.scalar_type == Kind::Double && value.kind() == Kind::Int) value = value.number();
  return std::move(value);
}

Value all_outputs(const Function& callee, const Step& exit, Value* frame) {
  List outputs;
  for (const ast::Declaration& output : callee.syntax->outputs) {
    outputs.entries.push_back(take_output(callee, exit, outputs.names.size(), frame));
    make_frame_local(outputs.entries.back());
    outputs.names.emplace_back(output.name);
  }
  return outputs;
}

}  // namespace

Machine::Machine(Program& program, const Function& function, int parfor_depth)
    : program_(program),
      parfor_depth_(parfor_depth),
      variables_(function.variable_names.size()),
      calls_{{&function, nullptr, 0}} {}

void Machine::run(const Edge& start) {
  try {
    dispatch(&start);
  } catch (const RunError& error) {
    fail(error);
  } catch (const Error& error) {
    fail(RunError(error));
  } catch (const std::bad_alloc&) {
    variables_ = std::vector<Value>();
    const Location first = step_->block ? step_->block->block().statements[0].terms.back().where : step_->where;
    fail(RunError(Error(first, "out of memory in this statement or one soon after it")));
  }
}

void Machine::fail(RunError error) const {
  error.locate(step_->where);
  for (auto call = calls_.rbegin(); call->call; ++call)
    error.calls.push_back({call->function->name(), call->call->where});
  throw error;
}

void Machine::dispatch(const Edge* edge) {
  while (edge) {
    const Pause pause = execute(function(), *edge, frame(), 0);
    step_ = pause.step;
    edge = pause.edge ? pause.edge : carry_out_exit(*pause.step);
  }
}

// Null at the end of the run.
const Edge* Machine::carry_out_exit(const Step& step) {
  switch (step.exit) {
    case Exit::Branch:
      return &step.edges[is_true(take(function(), step.operands[0], frame())) ? 0 : 1];
    case Exit::IfSet: {
      Value& variable = frame()[step.operands[0].slot];
      const Edge* edge = &step.edges[variable.is_none() ? 1 : 0];
      if (step.operands[0].is_last_use) variable = {};
      return edge;
    }
    case Exit::ForStart:
    case Exit::ParforStart:
      return start_loop(step);
    case Exit::Call:
      return call(step);
    case Exit::DynamicCall:
      return call_dynamic(step);
    case Exit::Return:
      return calls_.size() == 1 ? nullptr : finish_call(step);
    default:  // The executor leaves no other exit but the end of a worker's iteration.
      return nullptr;
  }
}

const Edge* Machine::start_loop(const Step& step) {
  Value* const variables = frame();
  const std::optional<LoopRange> range = take_range(function(), step, variables);
  if (!range || (step.parfor && run_parfor(program_, function(), step, *range, variables, parfor_depth_)))
    return &step.edges[1];
  variables[step.loop_state] = variables[step.results[0]] = range->first;
  variables[step.loop_state + 1] = range->last();
  variables[step.loop_state + 2] = range->increment;
  return step.edges.data();
}

Value* Machine::reserve_frame(const Function& callee) {
  if (calls_.size() > deepest_calls)
    throw Error("calls nest more than {} deep; is the recursion endless?", deepest_calls);
  const std::size_t base = calls_.back().base + function().variable_names.size();
  if (variables_.size() < base + callee.variable_names.size()) variables_.resize(base + callee.variable_names.size());
  return variables_.data() + base;
}

// The arguments are in the reserved frame by now.
const Edge* Machine::enter(const Function& callee, const Step& step) {
  const std::size_t base = calls_.back().base + function().variable_names.size();
  for (Value* argument = variables_.data() + base; const ast::Declaration& parameter : callee.syntax->parameters)
    convert_argument(*argument++, parameter, callee);
  calls_.push_back({&callee, &step, base});
  if (lops::is_profiling) lops::enter_call(step.where);
  return callee.steps[0].edges.data();
}

const Edge* Machine::call(const Step& step) {
  Value* argument = reserve_frame(*step.callee);
  Value* const variables = frame();
  for (const Operand& operand : step.operands) *argument++ = take(function(), operand, variables);
  return enter(*step.callee, step);
}

const Edge* Machine::call_dynamic(const Step& step) {
  std::vector<Value> operands;
  for (const Operand& operand : step.operands) operands.push_back(take(function(), operand, frame()));
  BoundCall bound = bind_dynamic_call(program_, step, std::move(operands));
  std::ranges::move(bound.arguments, reserve_frame(*bound.callee));
  return enter(*bound.callee, step);
}

const Edge* Machine::finish_call(const Step& step) {
  const Function& callee = function();
  const Step& site = *calls_.back().call;
  Value* const inner = frame();
  calls_.pop_back();
  if (lops::is_profiling) lops::leave_call();
  step_ = &site;
  Value* const outer = frame();
  if (!site.dynamic || site.dynamic->is == DynamicCall::Is::Library) {
    for (std::size_t i = 0; i < site.results.size(); ++i) outer[site.results[i]] = take_output(callee, step, i, inner);
  } else if (!site.results.empty()) {
    outer[site.results[0]] = site.dynamic->is == DynamicCall::Is::Eval
                                 ? as_eval_result(take_output(callee, step, 0, inner), callee)
                                 : all_outputs(callee, step, inner);
  }
  for (Value& variable : std::span(inner, callee.variable_names.size())) variable = {};
  return site.edges.data();
}

}  // namespace hoplop
