#include "lops/run_lop.hpp"

#include <algorithm>
#include <array>

#include "lops/cluster.hpp"
#include "lops/small_lops.hpp"
#include "runtime/base/attention.hpp"
#include "runtime/frame/frame.hpp"

namespace hoplop::lops {
namespace {

void deliver(Value result, Operand output, const Registers& registers) {
  if (!output.last_use) registers[output] = std::move(result);
}

// Spares small operators the cost of asking.
bool is_no_work_for_ranks(const Lop& lop, std::span<const Value> arguments) {
  const hops::Facts& result = lop.output_facts[0];
  const auto is_small = [](const Value& x) { return x.kind() <= Kind::String || has_few_cells(x); };
  return lop.method.empty() && (result.is_scalar() || (result.exact && result.cells() <= few_cells)) &&
         std::ranges::all_of(arguments, is_small);
}

// Plans go by estimates, so the real inputs have the last word on where a LOP runs.
std::vector<Value> run_anywhere(const Lop& lop, std::span<Value> arguments) {
  // The ranks work on the bands of a frame only where it is the first argument.
  if (cluster && !arguments.empty()) std::ranges::for_each(arguments.subspan(lop.is_job() ? 0 : 1), make_frame_local);
  const bool may_send = lop.job && ranks_are_available();
  if (!lop.is_job())
    return may_send && cluster->wants(lop, arguments) ? cluster->run(*lop.job, arguments) : run_here(lop, arguments);
  const bool sends = may_send && (lop.job->from_local_inputs || std::ranges::any_of(arguments, is_remote));
  return sends ? cluster->run(*lop.job, arguments) : lop.job->run(arguments, &run_here);
}

// A loop over single cells would otherwise pay for a job on each.
void collect_much_visited(const Lop& lop, const Registers& registers) {
  for (const Operand input : lop.inputs) {
    Value& value = registers[input];
    if (!is_remote(value) || !cluster->should_collect(*lop.job, value.matrix())) continue;
    value = value.matrix().local();
  }
}

void run_with(const Lop& lop, const Registers& registers, std::span<Value> arguments) {
  if (lop.job && lop.job->is_piecewise) collect_much_visited(lop, registers);
  for (std::size_t i = 0; i < arguments.size(); ++i) arguments[i] = registers.fetch(lop.inputs[i]);
  if (lop.op && (!cluster || is_no_work_for_ranks(lop, arguments)))
    return deliver(lop.op->call(arguments), lop.outputs[0], registers);
  std::vector<Value> results = run_anywhere(lop, arguments);
  for (std::size_t i = 0; i < results.size(); ++i) deliver(std::move(results[i]), lop.outputs[i], registers);
}

}  // namespace

void run_lop(const Lop& lop, const Registers& registers) {
  if (run_on_few_cells(lop, registers)) return;
  attention::running_operator.store(lop.where, std::memory_order_relaxed);
  attention::stop_if_interrupted();
  constexpr std::size_t usual_arguments = 8;
  if (lop.inputs.size() <= usual_arguments) {
    std::array<Value, usual_arguments> arguments;
    return run_with(lop, registers, {arguments.data(), lop.inputs.size()});
  }
  std::vector<Value> arguments(lop.inputs.size());
  run_with(lop, registers, arguments);
}

}  // namespace hoplop::lops
