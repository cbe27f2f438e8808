#pragma once

#include "lops/plan.hpp"
#include "lops/statistics.hpp"

namespace hoplop {

struct Destination;

// Shortcuts for `lop` on unboxed numbers and on dense cells. They fall back on a Call for anything else.
// clang-format off
#define HOPLOP_SHORTCUTS(X) \
  X(Copy) X(Add) X(Subtract) X(Multiply) X(Divide) X(Modulus) X(IntegerDivide) \
  X(Less) X(LessEqual) X(Greater) X(GreaterEqual) X(Equal) X(NotEqual) X(And) X(Or) X(Not) X(Min) X(Max) \
  X(Negate) X(IfElse) X(Formula) X(ToDouble) X(ToInteger) X(Rows) X(Cols) X(GetCell) X(SetCell)

// A test goes on with the next instruction if it holds, and else `skip` instructions further.
#define HOPLOP_OPCODES(X) \
  HOPLOP_SHORTCUTS(X) \
  X(Call)          /* Runs `lop`. */ \
  X(ProfiledCall)  /* The same at `site`. */ \
  X(Probe)         /* Enters `site`, which stands for the shortcuts that follow. */ \
  X(GuardKind)     /* Tests that `a` is of this `kind`. */ \
  X(GuardShape)    /* Tests that `a` is a dense matrix of the shape that `size` asks for. */ \
  X(GuardSize)     /* Tests that `size` holds. */ \
  X(Recall)        /* Finds the invariants of `plan`, and tests that they are yet to be computed. */ \
  X(Branch)        /* Tests that `a` is true. */ \
  X(Count)         /* Tests that the loop whose state starts at `a` goes on, and sets its variable `out`. */ \
  X(Reserve)       /* Makes room for the temporaries of `plan`. */ \
  X(Drop)          /* Unsets `a`. */ \
  X(Jump)          /* To `destination`. */ \
  X(Leave)         /* Lets the machine carry out the exit of the step at `destination`. */ \
  X(Start)         /* The first of each route. It is never run: a Jump takes its `constants`. */
// clang-format on

// One step of the control program. The executor runs from block to block on these alone.
struct Instruction {
  enum class Opcode : std::uint8_t {
#define HOPLOP_OPCODE(name) name,
    HOPLOP_OPCODES(HOPLOP_OPCODE)
#undef HOPLOP_OPCODE
  };

  Opcode opcode = Opcode::Call;
  CellOp formula = CellOp::Copy;
  Kind kind = Kind::None;
  union {
    lops::SiteId site = lops::no_site;
    std::int32_t skip;
  };
  lops::Operand out, a, b, c, d;
  union {
    const lops::Lop* lop = nullptr;
    const lops::Plan* plan;
    const lops::Guards::SizeGuard* size;
    const Destination* destination;
    const Value* constants;
  };
  // For a Jump that has been linked. Threads reach it through std::atomic_ref.
  mutable const Instruction* target = nullptr;

  bool reads_matrix() const { return opcode == Opcode::Rows || opcode == Opcode::Cols || opcode == Opcode::GetCell; }
  bool is_shortcut() const { return opcode < Opcode::Call; }
};

inline lops::Operand variable(hops::Slot slot) { return {.in = lops::Operand::In::Variable, .index = slot}; }

// A plan with more temporaries must Reserve them.
constexpr std::int32_t usual_temporaries = 32;

// The instructions that do the work of a plan whose guards hold.
std::vector<Instruction> select_instructions(const lops::Plan& plan);

}  // namespace hoplop
