#include "lops/fused_operator.hpp"

#include <algorithm>

namespace hoplop::lops {

std::string_view FusedOperator::name() const {
  if (on_nonzeros) return "fused outer";
  using strip::Sink;
  using strip::Step;
  const auto needs_rows = [](const Step& step) {
    return step.is == Step::Is::RowAggregate || step.is == Step::Is::Product || step.is == Step::Is::Bind;
  };
  const auto crosses = [](const Sink& sink) { return sink.is == Sink::Is::CrossProduct; };
  const bool by_rows = std::any_of(program.steps.begin(), program.steps.end(), needs_rows) ||
                       std::any_of(program.sinks.begin(), program.sinks.end(), crosses);
  return by_rows ? "fused row" : "fused cell";
}

int FusedOperator::add_input() {
  const auto make_room = [added = program.inputs](int& value) { value += value >= added; };
  for (strip::Step& step : program.steps) std::ranges::for_each(step.operands, make_room);
  for (Member& member : members) std::ranges::for_each(member.arguments, make_room);
  for (strip::Sink& sink : program.sinks) {
    make_room(sink.source);
    make_room(sink.other);
  }
  return program.inputs++;
}

std::vector<Value> FusedOperator::run(std::span<Value> inputs) const {
  std::optional<std::vector<strip::Result>> results = strip::run(program, inputs);
  if (!results)
    return run_one_by_one(inputs,
                          [](const Member& member, std::span<Value> arguments) { return member.op->call(arguments); });
  std::vector<Value> values;
  values.reserve(results->size());
  for (std::size_t i = 0; i < results->size(); ++i)
    values.push_back(strip::finish(program.sinks[i], std::move((*results)[i])));
  return values;
}

std::vector<Value> FusedOperator::run_one_by_one(std::span<Value> inputs,
                                                 FunctionRef<Value(const Member&, std::span<Value>)> call) const {
  std::vector<Value> values(std::make_move_iterator(inputs.begin()), std::make_move_iterator(inputs.end()));
  std::vector<int> uses_left(program.values());
  for (const Member& member : members)
    for (const int argument : member.arguments) ++uses_left[argument];
  for (const Member& member : members) {
    std::vector<Value> arguments;
    for (const int argument : member.arguments)
      arguments.push_back(--uses_left[argument] == 0 ? std::move(values[argument]) : Value(values[argument]));
    try {
      values.push_back(member.op ? call(member, arguments) : std::move(arguments[0]));
    } catch (Error& error) {
      error.locate(member.where);
      throw;
    }
  }
  values.erase(values.begin(), values.begin() + program.values());
  return values;
}

}  // namespace hoplop::lops
