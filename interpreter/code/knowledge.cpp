#include "interpreter/code/knowledge.hpp"

#include <algorithm>

namespace hoplop {
namespace {

using Opcode = Instruction::Opcode;

// Keeps the time to link linear in a function with thousands of variables.
constexpr std::size_t most_facts = 48;

bool is_variable(lops::Operand operand) { return operand.in == lops::Operand::In::Variable; }

Kind number_kind(hops::Facts::Type type) {
  using Type = hops::Facts::Type;
  return type == Type::Bool     ? Kind::Bool
         : type == Type::Int    ? Kind::Int
         : type == Type::Double ? Kind::Double
                                : Kind::None;
}

}  // namespace

bool Knowledge::implies(const Fact& fact) const {
  const auto known = std::ranges::find(facts_, fact.slot, &Fact::slot);
  return known != facts_.end() && (fact.rows == hops::unknown ? known->kind == fact.kind : *known == fact);
}

bool Knowledge::implies(const Knowledge& other) const {
  return std::ranges::all_of(other.facts_, [&](const Fact& fact) { return implies(fact); });
}

Kind Knowledge::kind_of(hops::Slot slot) const {
  const auto known = std::ranges::find(facts_, slot, &Fact::slot);
  return known == facts_.end() ? Kind::None : known->kind;
}

void Knowledge::learn(const Fact& fact) {
  forget(fact.slot);
  if (facts_.size() < most_facts) facts_.push_back(fact);
}

void Knowledge::forget(hops::Slot slot) {
  std::erase_if(facts_, [&](const Fact& fact) { return fact.slot == slot; });
}

void Knowledge::follow(const Instruction& instruction) {
  if (instruction.opcode == Opcode::Drop && is_variable(instruction.a)) return forget(instruction.a.index);
  if (!instruction.is_shortcut() && instruction.opcode != Opcode::Call && instruction.opcode != Opcode::ProfiledCall)
    return;
  // Writing a cell keeps the shape, and a dense matrix dense.
  const bool in_place = instruction.opcode == Opcode::SetCell && instruction.out.place() == instruction.a.place();
  const lops::Lop& lop = *instruction.lop;
  for (const lops::Operand input : std::span(lop.inputs).subspan(in_place ? 1 : 0))
    if (is_variable(input) && input.last_use && !(in_place && input.place() == instruction.a.place()))
      forget(input.index);
  if (in_place) return;
  for (const lops::Operand output : lop.outputs)
    if (is_variable(output)) forget(output.index);
  if (!instruction.is_shortcut() || !is_variable(instruction.out)) return;
  if (const Kind kind = number_kind(lop.output_facts[0].type); kind != Kind::None) learn({instruction.out.index, kind});
}

}  // namespace hoplop
