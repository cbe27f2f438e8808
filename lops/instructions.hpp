#pragma once

#include "lops/lowering.hpp"
#include "lops/statistics.hpp"

namespace hoplop::lops {

// A LOP as the control program runs it. All opcodes but Call are shortcuts on unboxed numbers and single dense
// cells, which fall back on the LOP's kernel for anything else.
struct Instruction {
  enum class Opcode : std::uint8_t {
    Call,
    Copy,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulus,
    IntegerDivide,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Equal,
    NotEqual,
    And,
    Or,
    Not,
    Min,
    Max,
    Formula,
    ToDouble,
    ToInteger,
    Rows,
    Cols,
    GetCell,
    SetCell,
    // Only while profiling.
    Probe,         // Enters `site`, which stands for the shortcuts that follow.
    ProfiledCall,  // A Call at `site`.
    End,
  };

  Opcode opcode = Opcode::End;
  CellOp formula = CellOp::Copy;
  SiteId site = no_site;
  Operand out, a, b, c, d;
  const Lop* lop = nullptr;
};

// LOPs made ready to run.
class Code {
 public:
  explicit Code(LopList list = {});
  Code(Code&&) = default;
  Code& operator=(Code&&) = default;

  const LopList& list() const { return list_; }
  bool empty() const { return list_.lops.empty(); }

  // Throws an Error with the location of the LOP at fault.
  void run(Value* frame, Value* hoisted) const;

 private:
  LopList list_;
  std::vector<Instruction> instructions_;
};

}  // namespace hoplop::lops
