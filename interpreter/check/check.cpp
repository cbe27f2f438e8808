#include "interpreter/check/check.hpp"

#include "interpreter/check/follow.hpp"
#include "interpreter/run/machine.hpp"
#include "runtime/text/characters.hpp"
#include "runtime/text/output.hpp"

namespace hoplop::check {
namespace {

void print_warnings(const Findings& findings) {
  constexpr std::size_t most_warnings = 10;
  for (std::size_t count = 0; const auto& warning : findings.warnings)
    if (++count <= most_warnings) write_note(warning.second);
}

std::string describe_inputs(const DataSets& data_sets) {
  constexpr std::size_t most_inputs = 20;
  std::string text;
  for (std::size_t count = 0; const auto& [path, description] : data_sets.inputs())
    if (++count <= most_inputs) text += fmt::format("Input {}: {}\n", printable(path), description);
  const std::size_t all = data_sets.inputs().size();
  return all <= most_inputs ? text : text + fmt::format("... and {} more inputs\n", all - most_inputs);
}

}  // namespace

void check_program(Program& program) {
  Findings findings;
  std::string caveat;
  try {
    if (!follow_program(program, findings))
      caveat = " The script is too long to follow to its end, so the rest was checked only for syntax and names.";
  } catch (const RunError&) {
    print_warnings(findings);
    throw;
  }
  print_warnings(findings);
  const std::size_t warnings = findings.warnings.size();
  write_output(fmt::format("{}{}No fault found{}.{}\n", describe_inputs(findings.data_sets), findings.memory.describe(),
                           warnings == 0 ? "" : fmt::format(", but {} warning{}", warnings, warnings == 1 ? "" : "s"),
                           caveat));
}

}  // namespace hoplop::check
