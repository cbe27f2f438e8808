#include "interpreter/run/machine.hpp"

#include <mutex>
#include <new>

#include "interpreter/code/execute.hpp"
#include "interpreter/run/dynamic_call.hpp"
#include "interpreter/run/operands.hpp"
#include "interpreter/run/parfor.hpp"
#include "interpreter/run/progress_line.hpp"
#include "lops/statistics.hpp"
#include "runtime/base/budget.hpp"
#include "runtime/frame/frame.hpp"
#include "runtime/scalar/cast.hpp"
#include "runtime/value/list.hpp"

namespace hoplop {
namespace {

// The machine that other threads may look into. They read its calls while it runs on, and so may see stale ones;
// the mutex only keeps those from being moved or freed meanwhile.
constinit std::mutex main_mutex;
const Machine* main_machine = nullptr;
const std::atomic<Location>* main_operator = nullptr;
constexpr std::size_t calls_for_progress = 16;

class ShownAsMain {
 public:
  explicit ShownAsMain(const Machine* machine) { show(machine); }
  ShownAsMain(const ShownAsMain&) = delete;
  ~ShownAsMain() {
    show(nullptr);
    forget_loops();
    attention::clear(attention::Interrupt);  // It has done its work, and must not stop the writing of a report.
  }

 private:
  static void show(const Machine* machine) {
    const std::lock_guard lock(main_mutex);
    main_machine = machine;
    main_operator = &attention::running_operator;
    attention::running_operator = Location::Unknown;
  }
};

void set_loop_state(const Step& step, const LoopRange& range, Value* frame) {
  frame[step.loop_state] = frame[step.results[0]] = range.first;
  frame[step.loop_state + 1] = range.last();
  frame[step.loop_state + 2] = range.increment;
}

Value take_output(const Function& callee, const Step& exit, std::size_t i, Value* frame) {
  const ast::Declaration& output = callee.syntax->outputs[i];
  Value& value = frame[exit.operands[i].slot];
  if (value.is_none()) refuse_unset_output(callee, i);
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

Location location_of(const Step& step) {
  return step.block ? step.block->block().statements[0].terms.back().where : step.where;
}

Machine::Machine(Program& program, const Function& function, int parfor_depth)
    : program_(program),
      parfor_depth_(parfor_depth),
      attends_to_(parfor_depth == 0 ? attention::Any : attention::Interrupt),
      variables_(function.variable_names.size()),
      calls_{{&function, nullptr, 0}},
      step_(function.steps.data()) {}

void Machine::run(const Edge& start) {
  run_from([&] { return &start; });
}

void Machine::run(Pause pause) {
  step_ = pause.step;
  run_from([&] {
    if (pause.parfor_left.empty()) return &step_->edges[pause.edge];
    const Value* const state = frame() + step_->loop_state;
    const LoopRange range = LoopRange::up_to(state[0].integer(), state[1].integer(), state[2].integer());
    run_in_parallel(*step_, range, std::move(pause.parfor_left));
    return &step_->edges[1];
  });
}

void Machine::run_from(FunctionRef<const Edge*()> start) {
  std::optional<ShownAsMain> shown;
  if (parfor_depth_ == 0) shown.emplace(this);
  try {
    dispatch(start());
  } catch (const RunError& error) {
    throw located(error);
  } catch (const Error& error) {
    throw located(RunError(error));
  } catch (const std::bad_alloc& failure) {
    variables_ = std::vector<Value>();
    throw located(
        RunError(Error(location_of(*step_), "{}, in this statement or one soon after it", message_of(failure))));
  }
}

RunError Machine::located(RunError error) const {
  error.locate(step_->where);
  for (std::size_t i = calls_.size() - 1; i > 0; --i)
    error.calls.push_back({calls_[i].function->name(), calls_[i].call->where});
  return error;
}

std::vector<Machine::Call> Machine::calls(const Step* innermost, std::size_t most) const {
  std::vector<Call> calls;
  for (std::size_t i = 0, depth = calls_.size(); i < std::min(depth, most); ++i)
    calls.push_back(
        {calls_[i].function, i + 1 < depth ? calls_[i + 1].call : innermost, variables_.data() + calls_[i].base});
  return calls;
}

void Machine::look_into_main(FunctionRef<void(std::span<const Call>, Location)> look) {
  const std::lock_guard lock(main_mutex);
  if (main_machine) look(main_machine->calls(main_machine->step_, calls_for_progress), *main_operator);
}

std::optional<RunError> Machine::error_in_main(const Error& error) {
  const std::lock_guard lock(main_mutex);
  if (!main_machine) return std::nullopt;
  RunError stuck(error);
  // The operator may be in a function that a parfor has called, and of whose call only its worker knows.
  stuck.locate(*main_operator);
  return main_machine->located(stuck);
}

[[gnu::noinline]] void Machine::attend(const Edge* edge) {
  const Step& next = function().steps[edge->target];
  if (attention::is_wanted(attention::Interrupt)) {
    Error error = attention::interruption();
    error.locate(location_of(next));
    throw error;
  }
  if (attention::is_wanted(attends_to_ & attention::Progress)) {
    attention::clear(attention::Progress);
    note_loops(calls(&next, calls_for_progress));
  }
  if (!attention::is_wanted(attends_to_ & attention::Checkpoint) || !save_) return;
  // An edge lies within its step.
  const Step* const first = function().steps.data();
  const Step* const from =
      first + (reinterpret_cast<const char*>(edge) - reinterpret_cast<const char*>(first)) / sizeof(Step);
  save_({.step = from, .edge = static_cast<int>(edge - from->edges.data())});
}

void Machine::dispatch(const Edge* edge) {
  while (edge) {
    if (attention::is_wanted(attends_to_)) [[unlikely]]
      attend(edge);
    const auto [step, unfollowed] = execute(function(), *edge, frame(), attends_to_);
    step_ = step;
    edge = unfollowed ? unfollowed : carry_out_exit(*step);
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
  if (!range || (step.parfor && run_in_parallel(step, *range, {}))) return &step.edges[1];
  set_loop_state(step, *range, variables);
  return step.edges.data();
}

// All iterations, unless some are given. Gives false if the loop must run as a `for`.
bool Machine::run_in_parallel(const Step& step, const LoopRange& range, std::vector<Extent> iterations) {
  ParforRun run{&function(), &step, range, frame(), parfor_depth_, save_ != nullptr, std::move(iterations)};
  while (run_parfor(program_, run)) {
    if (run.left.empty()) return true;
    set_loop_state(step, range, frame());
    save_({.step = &step, .parfor_left = run.left, .seconds_idle = run.seconds_idle});
  }
  if (!run.left.empty()) throw Error("this parfor cannot go on, as its iterations now seem to depend on each other");
  return false;
}

Value* Machine::reserve_frame(const Function& callee) {
  if (calls_.size() > deepest_calls)
    throw Error("calls nest more than {} deep; is the recursion endless?", deepest_calls);
  const std::size_t base = calls_.back().base + function().variable_names.size();
  if (calls_.size() == calls_.capacity()) {
    const std::lock_guard lock(main_mutex);
    calls_.reserve(2 * calls_.size() + 16);
  }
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

void Machine::reenter(const Function& callee, const Step& site) {
  reserve_frame(callee);
  enter(callee, site);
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
