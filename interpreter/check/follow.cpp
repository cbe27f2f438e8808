#include "interpreter/check/follow.hpp"

#include <algorithm>

#include "interpreter/check/block_check.hpp"
#include "interpreter/check/step_order.hpp"
#include "interpreter/check/writers.hpp"
#include "interpreter/run/dynamic_call.hpp"
#include "interpreter/run/machine.hpp"
#include "interpreter/run/operands.hpp"
#include "runtime/base/parallel.hpp"
#include "runtime/frame/frame.hpp"
#include "runtime/scalar/cast.hpp"
#include "runtime/value/list.hpp"

// An abstract interpreter. Where a condition is known it follows one path, as a run would. Where not, it follows both
// and joins what they know; a loop is then repeated until that no longer changes.
namespace hoplop::check {
namespace {

using hops::Facts;
using Type = Facts::Type;

// These bound the time that a check takes.
constexpr int most_exact_turns = 100;  // Of one loop in one call.
constexpr std::size_t deepest_calls = 64;
constexpr int deepest_recursion = 3;
constexpr double ample_effort = 2e6, most_effort = 1e8;  // In terms and variables visited.

struct TooLong {};

struct Checker {
  Program& program;
  Findings& findings;
  std::map<const Function*, StepOrder> orders;
  std::map<const Function*, int> active_calls;
  std::map<const Function*, bool> writers;
  double effort = 0;

  void spend(std::size_t amount) {
    if ((effort += static_cast<double>(amount)) > most_effort) throw TooLong();
  }

  bool may_write(const Function& function) {
    const auto [known, is_new] = writers.try_emplace(&function);
    if (is_new) known->second = reaches_write(function);
    return known->second;
  }
};

// Sets a variable for the time of its own life.
template <class T>
class Override {
 public:
  Override(T& variable, T value) : variable_(variable), old_(std::exchange(variable, std::move(value))) {}
  Override(const Override&) = delete;
  ~Override() { variable_ = std::move(old_); }

 private:
  T& variable_;
  T old_;
};

void convert(Known& value, Kind kind) {
  if (kind == Kind::None || !value.facts.is_scalar()) return;
  const bool has_sample = !value.facts.sample.is_none();
  value = Known::of(cast_scalar(has_sample ? value.facts.sample : 1, kind));
  if (!has_sample) value.forget_sample();
}

// One call of a function.
class Activation {
 public:
  Activation(Checker& checker, const Function& function)
      : checker_(checker),
        findings_(checker.findings),
        function_(function),
        order_(checker.orders.try_emplace(&function, function).first->second),
        is_certain_(findings_.is_certain),
        outer_workers_(findings_.memory.workers) {}

  // Gives the outputs, or nothing if every path fails.
  std::optional<Values> run(Values arguments) {
    const MemoryEstimate::Scope scope(findings_.memory, variables_);
    const Override restore_certainty(findings_.is_certain, is_certain_);
    const Override restore_workers(findings_.memory.workers, outer_workers_);
    checker_.spend(arguments.size() + 1);
    for (waiting_[{}] = {0, {function_.variable_names.size(), std::move(arguments)}}; !waiting_.empty();) {
      const bool goes_round = StepOrder::goes_round(waiting_.begin()->first);
      Path path = std::move(waiting_.extract(waiting_.begin()).mapped());
      variables_ = std::move(path.variables);
      at_ = path.step;
      findings_.is_certain = is_certain_ && waiting_.empty();
      if (!is_covered(goes_round)) follow_or_report(function_.steps[at_]);
    }
    return std::move(outputs_);
  }

 private:
  struct Path {
    int step;
    Variables variables;
  };

  // Whether earlier turns of the loop that starts here have covered all that this one could do. While there is only
  // one path, the first turns are followed one by one.
  bool is_covered(bool goes_round) {
    if (waiting_.empty())
      std::erase_if(loop_heads_, [&](const auto& head) {
        return !order_.lies_in_loop(at_, head.first) || (head.first == at_ && !goes_round);
      });
    if (!order_.is_loop_head(at_)) return false;
    if (waiting_.empty() && ++turns_[at_] <= (checker_.effort < ample_effort ? most_exact_turns : 1)) return false;
    checker_.spend(variables_.entries().size());
    const auto [before, is_first] = loop_heads_.try_emplace(at_, variables_);
    if (!is_first && !before->second.join(variables_)) return true;
    variables_ = before->second;
    return false;
  }

  // A fault ends the path.
  void follow_or_report(const Step& step) {
    try {
      follow(step);
    } catch (const RunError&) {
      throw;
    } catch (Error& error) {
      error.locate(step.where);
      RunError fault(error);
      fault.calls.assign(findings_.calls.rbegin(), findings_.calls.rend());
      if (findings_.is_certain) throw RunError(std::move(fault));
      if (!dynamic_cast<const GuardedFault*>(&error))
        findings_.warnings.try_emplace(fault.where(), source_map().report(fault, fault.calls, "warning: if this runs"));
    }
  }

  void follow(const Step& step) {
    if (parfor_head_ && !order_.lies_in_loop(at_, *parfor_head_)) {
      parfor_head_.reset();
      findings_.memory.workers = outer_workers_;
    }
    checker_.spend(1 + variables_.entries().size() / 64);
    if (step.block) {
      for (const hops::Statement& statement : step.block->block().statements) checker_.spend(statement.terms.size());
      check_block(step.block->block(), variables_, findings_);
    }
    switch (step.exit) {
      case Exit::Jump:
      case Exit::Enter:
        return go(step, true);
      case Exit::Branch: {
        const Value condition = take(step.operands[0]).facts.sample;
        return go(step, condition.is_none() ? std::nullopt : std::optional(is_true(condition)));
      }
      case Exit::IfSet: {
        Known& variable = variables_[step.operands[0].slot];
        const std::optional<bool> is_set = variable.may_be_unset ? std::nullopt : std::optional(!variable.is_unset());
        if (step.operands[0].is_last_use) variables_.unset(step.operands[0].slot);
        return go(step, is_set);
      }
      case Exit::ForStart:
      case Exit::ParforStart:
        return start_loop(step);
      case Exit::ForNext:
      case Exit::ParforNext:
        return next_iteration(step);
      case Exit::Call:
        return call(step, *step.callee, take_all(step.operands));
      case Exit::DynamicCall:
        return call_dynamic(step);
      case Exit::Return:
        return finish(step);
    }
  }

  Known take(const Operand& operand) {
    if (operand.slot == no_slot) return Known::of(operand.literal);
    Known& variable = variables_[operand.slot];
    if (variable.is_unset()) refuse_unset(function_, operand);
    variable.may_be_unset = false;
    Known value = variable;
    if (operand.is_last_use) variables_.unset(operand.slot);
    return value;
  }

  Values take_all(std::span<const Operand> operands) {
    Values values;
    for (const Operand& operand : operands) values.push_back(take(operand));
    return values;
  }

  void queue(const Edge& edge, Variables variables) {
    for (const Slot slot : edge.drops) variables.unset(slot);
    const auto [path, is_new] = waiting_.try_emplace(order_.turn_of(at_, edge.target), Path{edge.target});
    if (is_new)
      path->second.variables = std::move(variables);
    else
      path->second.variables.join(variables);
  }

  // The second edge of a loop leaves it.
  void queue_second(const Step& step, Variables variables) {
    for (int i = 0; step.loop_state != no_slot && i < 3; ++i) variables.unset(step.loop_state + i);
    queue(step.edges[1], std::move(variables));
  }

  // The current value, the last one and the increment.
  auto state_of(const Step& loop) {
    return std::tie(variables_[loop.loop_state], variables_[loop.loop_state + 1], variables_[loop.loop_state + 2]);
  }

  // Along the first edge, the second, or both. `results` are set along the first.
  void go(const Step& step, std::optional<bool> takes_first, const Values& results = {}) {
    if (takes_first == false) return queue_second(step, std::move(variables_));
    if (!takes_first) {
      checker_.spend(variables_.entries().size());
      queue_second(step, variables_);
    }
    for (std::size_t i = 0; i < std::min(results.size(), step.results.size()); ++i)
      variables_[step.results[i]] = results[i];
    queue(step.edges[0], std::move(variables_));
  }

  void start_loop(const Step& step) {
    Step literal_start;
    for (const Known& bound : take_all(step.operands))
      literal_start.operands.push_back({.literal = bound.facts.sample});
    const bool is_known = std::ranges::none_of(literal_start.operands, &Value::is_none, &Operand::literal);
    std::optional<LoopRange> range;
    if (is_known) range = take_range(function_, literal_start, nullptr);
    if (is_known && !range) return go(step, false);
    auto [current, last, increment] = state_of(step);
    current = range ? Known::of(range->first) : Known::of(Facts::scalar(Type::Int));
    last = range ? Known::of(range->last()) : current;
    increment = range ? Known::of(range->increment) : current;
    if (step.parfor) start_workers(step, range ? static_cast<double>(range->last_iteration) + 1 : infinity);
    // Without a step a loop counts up or down, and so runs at least once.
    go(step, range || step.operands.size() == 2 ? std::optional(true) : std::nullopt, {current});
  }

  void start_workers(const Step& step, double iterations) {
    parfors_[step.loop_state] = step.parfor.get();
    if (findings_.memory.workers.count > 1) return;
    const double count =
        step.parfor->most_workers > 0 ? std::min(step.parfor->most_workers, thread_count()) : thread_count();
    findings_.memory.workers = {std::min(count, iterations), findings_.memory.bytes_in_use()};
    parfor_head_ = step.edges[0].target;
  }

  // What an iteration of a parfor sets may or may not be seen by the next, and after the loop.
  void forget_changes(const ParforPlan& plan) {
    for (const SharedVariable& shared : plan.shared) {
      Known& variable = variables_[shared.slot];
      if (variable.is_unset()) continue;
      if (variable.facts.is_scalar()) variable = Known::of(Facts::scalar(Type::Scalar));
      variable.forget_sample();
      variable.may_be_unset = true;
    }
  }

  void next_iteration(const Step& step) {
    if (const auto parfor = parfors_.find(step.loop_state); step.exit == Exit::ParforNext && parfor != parfors_.end())
      forget_changes(*parfor->second);
    auto [current, last, increment] = state_of(step);
    const auto is_integer = [](const Known& x) { return x.facts.sample.kind() == Kind::Int; };
    if (!is_integer(current) || !is_integer(last) || !is_integer(increment))
      return go(step, std::nullopt, {current = Known::of(Facts::scalar(Type::Int))});
    if (current.facts.integer() == last.facts.integer()) return go(step, false);
    go(step, true, {current = Known::of(current.facts.integer() + increment.facts.integer())});
  }

  // The callee is null if it is not known.
  void skip_call(const Step& step, const Function* callee) {
    if (!callee || checker_.may_write(*callee)) findings_.data_sets.expect_any_write();
    findings_.memory.add_unknown_size(findings_.library_call == Location::Unknown ? step.where
                                                                                  : findings_.library_call);
    go(step, true, Values(step.results.size(), Known::anything()));
  }

  std::optional<Values> follow_call(const Step& step, const Function& callee, Values arguments) {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const ast::Declaration& parameter = callee.syntax->parameters[i];
      convert_argument(arguments[i].facts.sample, parameter, callee);
      convert(arguments[i], parameter.scalar_type);
    }
    const bool enters_library =
        findings_.library_call == Location::Unknown && source_map().lines_of(callee.syntax->where)[0].file->is_bundled;
    const Override in_library(findings_.library_call, enters_library ? step.where : findings_.library_call);
    const Override active(checker_.active_calls[&callee], checker_.active_calls[&callee] + 1);
    findings_.calls.push_back({callee.name(), step.where});
    std::optional<Values> outputs = Activation(checker_, callee).run(std::move(arguments));
    findings_.calls.pop_back();
    return outputs;
  }

  void call(const Step& step, const Function& callee, Values arguments) {
    if (findings_.calls.size() >= deepest_calls || checker_.active_calls[&callee] >= deepest_recursion ||
        (checker_.effort > 2 * ample_effort && !findings_.calls.empty()))
      return skip_call(step, &callee);
    std::optional<Values> outputs = follow_call(step, callee, std::move(arguments));
    if (!outputs) return;
    if (step.dynamic && step.dynamic->is != DynamicCall::Is::Library) {
      const bool gives_matrix = step.dynamic->is == DynamicCall::Is::Eval;
      if (!gives_matrix || outputs->empty() || !outputs->front().facts.is_matrix())
        outputs = {Known::of(Facts{.type = gives_matrix ? Type::Matrix : Type::List})};
    }
    for (std::size_t i = 0; i < step.results.size(); ++i)
      if ((*outputs)[i].is_unset()) refuse_unset_output(callee, i);
    go(step, true, *outputs);
  }

  // Binding needs values, so each argument without a sample is stood in for by a new object of its kind.
  void call_dynamic(const Step& step) {
    const Values operands = take_all(step.operands);
    std::vector<Value> values;
    std::map<const void*, const Known*> stood_for;
    for (const Known& operand : operands) {
      const Facts& facts = operand.facts;
      if (!facts.sample.is_none()) {
        values.push_back(facts.sample);
        continue;
      }
      if (values.empty() || (!facts.is_matrix() && facts.type != Type::Frame && !facts.is_scalar()))
        return skip_call(step, nullptr);
      values.push_back(facts.is_matrix()   ? Value(Matrix::filled(1, 1, 0))
                       : facts.is_scalar() ? Value("")
                                           : Value(Frame()));
      stood_for[address_of(values.back())] = &operand;
    }
    const BoundCall bound = bind_dynamic_call(checker_.program, step, values);
    Values arguments;
    for (const Value& argument : bound.arguments) {
      const auto original = stood_for.find(address_of(argument));
      arguments.push_back(original == stood_for.end() ? Known::of(argument) : *original->second);
    }
    call(step, *bound.callee, std::move(arguments));
  }

  static const void* address_of(const Value& value) {
    if (value.is_matrix()) return value.matrix().cells();
    return value.kind() >= Kind::String ? &value.as<Object>() : nullptr;
  }

  void finish(const Step& step) {
    Values outputs;
    for (const Operand& operand : step.operands) {
      Known& output = outputs.emplace_back(variables_[operand.slot]);
      if (function_.syntax->outputs[outputs.size() - 1].scalar_type != Kind::Double) continue;
      if (output.facts.type == Type::Int) convert(output, Kind::Double);
    }
    if (outputs_)
      join(*outputs_, outputs);
    else
      outputs_ = std::move(outputs);
  }

  Checker& checker_;
  Findings& findings_;
  const Function& function_;
  const StepOrder& order_;
  const bool is_certain_;
  const MemoryEstimate::Workers outer_workers_;

  int at_ = 0;  // The step that is being followed, with its variables.
  Variables variables_;
  std::map<StepOrder::Turn, Path> waiting_;
  std::map<int, Variables> loop_heads_;  // What was known at each, since the paths last met.
  std::map<int, int> turns_;
  std::map<Slot, const ParforPlan*> parfors_;  // By their loop states.
  std::optional<int> parfor_head_;             // Of the outermost one, while the check is inside.
  std::optional<Values> outputs_;
};

}  // namespace

bool follow_program(Program& program, Findings& findings) try {
  Checker checker{program, findings};
  Activation(checker, program.main()).run({});
  return true;
} catch (const TooLong&) {
  return false;
}

}  // namespace hoplop::check
