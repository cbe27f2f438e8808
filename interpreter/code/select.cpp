#include <algorithm>

#include "interpreter/code/instruction.hpp"
#include "runtime/cell/scalar.hpp"

namespace hoplop {
namespace {

using lops::Lop;
using Opcode = Instruction::Opcode;

Opcode opcode_for(CellOp op) {
  constexpr std::pair<CellOp, Opcode> own_opcodes[] = {{CellOp::Add, Opcode::Add},
                                                       {CellOp::Subtract, Opcode::Subtract},
                                                       {CellOp::Multiply, Opcode::Multiply},
                                                       {CellOp::Divide, Opcode::Divide},
                                                       {CellOp::Modulus, Opcode::Modulus},
                                                       {CellOp::IntegerDivide, Opcode::IntegerDivide},
                                                       {CellOp::Less, Opcode::Less},
                                                       {CellOp::LessEqual, Opcode::LessEqual},
                                                       {CellOp::Greater, Opcode::Greater},
                                                       {CellOp::GreaterEqual, Opcode::GreaterEqual},
                                                       {CellOp::Equal, Opcode::Equal},
                                                       {CellOp::NotEqual, Opcode::NotEqual},
                                                       {CellOp::And, Opcode::And},
                                                       {CellOp::Or, Opcode::Or},
                                                       {CellOp::Not, Opcode::Not},
                                                       {CellOp::IfElse, Opcode::IfElse},
                                                       {CellOp::Negate, Opcode::Negate},
                                                       {CellOp::Min, Opcode::Min},
                                                       {CellOp::Max, Opcode::Max}};
  for (const auto& [cell, opcode] : own_opcodes)
    if (cell == op) return opcode;
  const bool always_double = scalar_result_kind(op, Kind::Int, Kind::Int) == Kind::Double;
  return always_double && op != CellOp::Replace ? Opcode::Formula : Opcode::Call;
}

Opcode opcode_for(const Lop& lop) {
  if (!lop.op) return lop.fused || lop.job ? Opcode::Call : Opcode::Copy;
  const std::vector<hops::Facts>& in = lop.input_facts;
  const std::string_view name = lop.name();
  if (in.empty()) return Opcode::Call;
  if (std::all_of(in.begin(), in.end(), [](const hops::Facts& x) { return x.is_scalar(); })) {
    if (lop.op->def().cell) return opcode_for(*lop.op->def().cell);
    return name == "as.double" ? Opcode::ToDouble : name == "as.integer" ? Opcode::ToInteger : Opcode::Call;
  }
  if (!in[0].is_matrix() || lop.outputs[0].last_use) return Opcode::Call;
  const bool sets_one_cell = name == "[]=" && in[1].is_number() && in[2].is_number() && in[3].is_none() &&
                             in[4].is_number() && in[5].is_none();
  if (sets_one_cell && lop.inputs[0].last_use) return Opcode::SetCell;
  return name == "single cell" ? Opcode::GetCell
         : name == "nrow"      ? Opcode::Rows
         : name == "ncol"      ? Opcode::Cols
                               : Opcode::Call;
}

Instruction instruction_for(const Lop& lop) {
  Instruction instruction{.opcode = opcode_for(lop), .lop = &lop};
  if (instruction.opcode == Opcode::Call) return instruction;
  const auto input = [&](std::size_t i) { return lop.inputs[std::min(i, lop.inputs.size() - 1)]; };
  if (lop.op) instruction.formula = lop.op->def().cell.value_or(CellOp::Copy);
  instruction.out = lop.outputs[0];
  instruction.a = input(0);
  instruction.b = input(1);
  instruction.c = input(2);
  instruction.d = input(4);
  return instruction;
}

void add_probed(const Lop& lop, lops::SiteId& site, std::vector<Instruction>& code) {
  const Instruction instruction = instruction_for(lop);
  if (instruction.opcode == Opcode::Call) {
    site = lops::add_site(lop);
    return code.push_back({.opcode = Opcode::ProfiledCall, .site = site, .lop = &lop});
  }
  if (const lops::SiteId own = lops::add_scalar_site(lop, site); own != site)
    code.push_back({.opcode = Opcode::Probe, .site = site = own, .lop = &lop});
  code.push_back(instruction);
}

void add_lops(const lops::LopList& list, std::vector<Instruction>& code) {
  lops::SiteId site = lops::no_site;
  for (const Lop& lop : list.lops) {
    if (lops::is_profiling)
      add_probed(lop, site, code);
    else
      code.push_back(instruction_for(lop));
    // A shortcut that reads a matrix does not free it.
    if (const Instruction& last = code.back();
        last.reads_matrix() && last.a.last_use && last.a.place() != last.out.place())
      code.push_back({.opcode = Opcode::Drop, .a = last.a});
  }
}

}  // namespace

std::vector<Instruction> select_instructions(const lops::Plan& plan) {
  std::vector<Instruction> code;
  if (std::max(plan.once().temporaries, plan.body().temporaries) > usual_temporaries)
    code.push_back({.opcode = Opcode::Reserve, .plan = &plan});
  if (const std::size_t recall = code.size(); !plan.once().lops.empty()) {
    code.push_back({.opcode = Opcode::Recall, .plan = &plan});
    add_lops(plan.once(), code);
    code[recall].skip = static_cast<std::int32_t>(code.size() - recall);
  }
  for (const hops::Slot slot : plan.unread()) code.push_back({.opcode = Opcode::Drop, .a = variable(slot)});
  add_lops(plan.body(), code);
  return code;
}

}  // namespace hoplop
