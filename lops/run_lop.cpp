#include "lops/run_lop.hpp"

#include <array>

#include "lops/settings.hpp"
#include "lops/statistics.hpp"

namespace hoplop::lops {
namespace {

void deliver(Value result, Operand output, const Registers& registers) {
  if (!output.last_use) registers[output] = std::move(result);
}

void run_with(const Lop& lop, const Registers& registers, std::span<Value> arguments) {
  for (std::size_t i = 0; i < arguments.size(); ++i) arguments[i] = registers.fetch(lop.inputs[i]);
  if (lop.op) return deliver(lop.op->call(arguments), lop.outputs[0], registers);
  std::vector<Value> results = lop.fused->run(arguments);
  for (std::size_t i = 0; i < results.size(); ++i) deliver(std::move(results[i]), lop.outputs[i], registers);
}

void run_untimed(const Lop& lop, const Registers& registers) {
  constexpr std::size_t usual_arguments = 6;
  if (lop.inputs.size() <= usual_arguments) {
    std::array<Value, usual_arguments> arguments;
    return run_with(lop, registers, {arguments.data(), lop.inputs.size()});
  }
  std::vector<Value> arguments(lop.inputs.size());
  run_with(lop, registers, arguments);
}

}  // namespace

void run_lop(const Lop& lop, const Registers& registers) {
  if (!settings().collect_statistics) return run_untimed(lop, registers);
  const Stopwatch stopwatch(lop.name(), lop.where);
  run_untimed(lop, registers);
}

}  // namespace hoplop::lops
