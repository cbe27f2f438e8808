#include "lops/explain.hpp"

#include <fmt/format.h>

#include <mutex>

#include "hops/explain.hpp"
#include "lops/job.hpp"
#include "lops/settings.hpp"
#include "lops/statistics.hpp"
#include "runtime/text/output.hpp"

namespace hoplop::lops {
namespace {

class ListPrinter {
 public:
  ListPrinter(const LopList& list, const std::vector<std::string>& variable_names)
      : list_(list), names_(variable_names) {}

  std::string text() const {
    std::string text;
    for (const Lop& lop : list_.lops) {
      if (!lop.is_job()) {
        text += describe(lop, lop.method.empty() ? "CP " : "MPI");
        continue;
      }
      text += fmt::format("    MPI job [{}] -> {}\n", describe(lop.inputs), describe(lop.outputs));
      for (const Lop& member : lop.job->listing) text += describe(member, member.method.empty() ? "  all" : "  MPI");
    }
    return text;
  }

 private:
  std::string describe(const Lop& lop, std::string_view place) const {
    return fmt::format("    {} {} = {} [{}]{}{}\n{}", place, describe(lop.outputs), lop.name(), describe(lop.inputs),
                       lop.method.empty() ? "" : "  by ", lop.method, lop.fused ? describe_members(lop) : "");
  }

  std::string describe(Operand operand) const {
    switch (operand.in) {
      case Operand::In::Variable:
        return names_[operand.index];
      case Operand::In::Temporary:
        return fmt::format("_t{}", operand.index);
      case Operand::In::Hoisted:
        return fmt::format("_invariant{}", operand.index);
      default:
        return hops::describe_literal(list_.constants[operand.index]);
    }
  }

  std::string describe(const std::vector<Operand>& operands) const {
    std::vector<std::string> parts;
    for (const Operand operand : operands) parts.push_back(describe(operand));
    return fmt::format("{}", fmt::join(parts, ", "));
  }

  std::string describe_members(const Lop& lop) const {
    const strip::Program& program = lop.fused->program;
    const auto name_of = [&](int value) {
      if (value < program.inputs) return describe(lop.inputs[value]);
      return value < program.values() ? fmt::format("%{}", value - program.inputs)
                                      : describe(lop.outputs[value - program.values()]);
    };
    std::string text;
    int value = program.inputs;
    for (const FusedOperator::Member& member : lop.fused->members) {
      std::vector<std::string> arguments;
      for (const int argument : member.arguments) arguments.push_back(name_of(argument));
      text += fmt::format("          {} = {} [{}]\n", name_of(value++), member.op ? member.op->name() : "store",
                          fmt::join(arguments, ", "));
    }
    return text;
  }

  const LopList& list_;
  const std::vector<std::string>& names_;
};

std::string describe_part(const PlanPart& part, std::string_view qualifier, const std::vector<std::string>& names) {
  std::string text;
  if (part.list.lops.empty()) return text;
  if (settings().explain_hops) text += fmt::format("  HOP DAG{}\n{}", qualifier, hops::explain(part.dag, names));
  if (settings().explain_lops) text += fmt::format("  LOPs{}\n{}", qualifier, ListPrinter(part.list, names).text());
  return text;
}

std::mutex records_mutex;
std::vector<PlanRecord> records;

}  // namespace

std::span<const PlanRecord> recorded_plans() { return records; }

void explain_plan(const hops::Block& block, std::pair<std::size_t, std::size_t> statements, PlanPart once,
                  PlanPart body) {
  const Location from = block.statements[statements.first].terms.back().where;
  const Location to = block.statements[statements.second - 1].terms.back().where;
  if (is_profiling) {
    const std::lock_guard lock(records_mutex);
    records.push_back({from,
                       to,
                       {once.list.lops, once.list.constants},
                       {body.list.lops, body.list.constants},
                       body.dag.rules_fired,
                       block.variable_names});
  }
  if (!settings().explain_hops && !settings().explain_lops) return;
  const std::string first = settings().describe_location(from), last = settings().describe_location(to);
  std::string text = first == last ? fmt::format("PLAN {}\n", first) : fmt::format("PLAN {} to {}\n", first, last);
  if (!body.dag.rules_fired.empty()) text += fmt::format("  rules: {}\n", fmt::join(body.dag.rules_fired, ", "));
  write_output(text + describe_part(once, ", once for the loop", *block.variable_names) +
               describe_part(body, "", *block.variable_names));
}

}  // namespace hoplop::lops
