#include "lops/instructions.hpp"

#include <algorithm>

#include "runtime/cell/scalar.hpp"

namespace hoplop::lops {
namespace {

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
                                                       {CellOp::Min, Opcode::Min},
                                                       {CellOp::Max, Opcode::Max}};
  for (const auto& [cell, opcode] : own_opcodes)
    if (cell == op) return opcode;
  const bool always_double = scalar_result_kind(op, Kind::Int, Kind::Int) == Kind::Double;
  return always_double && op != CellOp::IfElse && op != CellOp::Replace ? Opcode::Formula : Opcode::Call;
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
  // The shortcuts that read a matrix never free it, and the one that writes must be its last reader.
  if (lop.inputs[0].last_use) {
    const bool one_cell = name == "[]=" && in[1].is_number() && in[2].is_number() && in[3].is_none() &&
                          in[4].is_number() && in[5].is_none();
    return one_cell ? Opcode::SetCell : Opcode::Call;
  }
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

std::vector<Instruction> with_probes(const std::vector<Instruction>& plain) {
  std::vector<Instruction> probed;
  SiteId site = no_site;
  for (const Instruction& instruction : plain) {
    const Lop& lop = *instruction.lop;
    if (instruction.opcode == Opcode::Call) {
      probed.push_back({.opcode = Opcode::ProfiledCall, .site = site = add_site(lop), .lop = &lop});
      continue;
    }
    if (const SiteId own = add_scalar_site(lop, site); own != site)
      probed.push_back({.opcode = Opcode::Probe, .site = site = own, .lop = &lop});
    probed.push_back(instruction);
  }
  return probed;
}

}  // namespace

Code::Code(LopList list) : list_(std::move(list)) {
  instructions_.reserve(list_.lops.size() + 1);
  for (const Lop& lop : list_.lops) instructions_.push_back(instruction_for(lop));
  if (is_profiling) instructions_ = with_probes(instructions_);
  instructions_.emplace_back();
}

}  // namespace hoplop::lops
