#include "interpreter/code/execute.hpp"

#include "interpreter/code/routes.hpp"
#include "interpreter/code/shortcuts.hpp"
#include "lops/run_lop.hpp"
#include "runtime/base/attention.hpp"
#include "runtime/base/budget.hpp"

namespace hoplop {
namespace {

using lops::Registers;
using Opcode = Instruction::Opcode;
using In = lops::Operand::In;

// Kernels never run plans, so one set of temporaries serves all plans of a thread.
constinit thread_local std::span<Value> temporaries;

[[gnu::noinline]] Value* reserve_temporaries(std::size_t count) {
  static thread_local std::vector<Value> storage;
  if (storage.size() < count) storage.resize(count);
  temporaries = storage;
  return storage.data();
}

[[noreturn]] void fail_at(Location where, Error error) {
  std::ranges::fill(temporaries, Value());
  error.locate(where);
  throw error;
}

[[gnu::noinline]] void call(const Instruction& instruction, const Registers& registers) {
  const lops::Lop& lop = *instruction.lop;
  try {
    if (instruction.opcode == Opcode::ProfiledCall) return lops::run_at_site(instruction.site, lop, registers);
    if (instruction.opcode == Opcode::SetCell && shortcuts::set_cell(instruction, registers, true)) return;
    lops::run_lop(lop, registers);
  } catch (const Error& error) {
    fail_at(lop.where, error);
  } catch (const std::bad_alloc& failure) {
    fail_at(lop.where, Error("{}", message_of(failure)));
  } catch (const std::length_error&) {
    fail_at(lop.where, Error("out of memory"));
  }
}

bool has_shape(const Value& x, const lops::Guards::Size& size) {
  return x.is_matrix() && x.matrix().is_dense() && x.matrix().rows() == size.rows && x.matrix().cols() == size.cols;
}

// The state of a loop is its current value, its last one, and its increment.
bool count(Value* state, Value& variable) {
  if (state[0].integer() == state[1].integer()) return false;
  const std::int64_t next = state[0].integer() + state[2].integer();
  new (state) Value(next);
  variable.set_number(next);
  return true;
}

const Instruction* enter(const Instruction* start, Registers& registers) {
  // Constants are never the last use of anything, so they are only read.
  registers.space(In::Constant) = const_cast<Value*>(start->constants);
  return start + 1;
}

}  // namespace

// Each opcode ends in a jump of its own, which the processor predicts far better than that of a switch.
Handover execute(const Function& function, const Edge& start, Value* frame, unsigned attends_to) {
#define HOPLOP_LABEL(name) &&name,
  static constexpr void* labels[] = {HOPLOP_OPCODES(HOPLOP_LABEL)};
#define HOPLOP_GO_TO(instruction) goto* labels[static_cast<int>((next = (instruction))->opcode)]
// Not a choice of address, which would keep the processor from running ahead.
#define HOPLOP_TEST(condition) \
  if (condition) [[likely]]    \
    HOPLOP_GO_TO(next + 1);    \
  HOPLOP_GO_TO(next + next->skip)
#define HOPLOP_SHORTCUT(name)                                        \
  name:                                                              \
  if (!shortcuts::take<Opcode::name>(*next, registers)) [[unlikely]] \
    goto Call;                                                       \
  HOPLOP_GO_TO(next + 1);

  for (const Slot slot : start.drops) frame[slot] = {};
  const Step& first = function.steps[start.target];
  Registers registers{{frame, temporaries.empty() ? reserve_temporaries(usual_temporaries) : temporaries.data()}};
  const Instruction* next = nullptr;
  HOPLOP_GO_TO(enter(first.routes->start(function, first, frame), registers));

  HOPLOP_SHORTCUTS(HOPLOP_SHORTCUT)
Call:
ProfiledCall:
  call(*next, registers);
  HOPLOP_GO_TO(next + 1);
Probe:
  lops::enter_site(next->site);
  HOPLOP_GO_TO(next + 1);
GuardKind:
  HOPLOP_TEST(frame[next->a.index].kind() == next->kind);
GuardShape:
  HOPLOP_TEST(has_shape(frame[next->a.index], next->size->size));
GuardSize:
  HOPLOP_TEST(next->size->holds(frame));
Recall : {
  const lops::Plan::Invariants invariants = next->plan->invariants(frame);
  registers.space(In::Hoisted) = invariants.values;
  HOPLOP_TEST(invariants.are_new);
}
Branch : {
  const Value& condition = frame[next->a.index];
  if (!condition.is_number()) goto Leave;
  HOPLOP_TEST(condition.kind() == Kind::Double ? condition.real() != 0 : condition.truth());
}
Count:
  if (frame[next->a.index].is_none()) goto Leave;  // The owner of a parfor's worker does the counting.
  HOPLOP_TEST(count(frame + next->a.index, frame[next->out.index]));
Reserve:
  registers.space(In::Temporary) =
      reserve_temporaries(std::max(next->plan->once().temporaries, next->plan->body().temporaries));
  HOPLOP_GO_TO(next + 1);
Drop:
  registers[next->a] = {};
  HOPLOP_GO_TO(next + 1);
Jump : {
  if (attention::is_wanted(attends_to) && next->destination->edge) [[unlikely]]
    return {next->destination->step, next->destination->edge};
  const Instruction* target = std::atomic_ref(next->target).load(std::memory_order_acquire);
  if (!target) [[unlikely]]
    target = next->destination->step->routes->link(function, *next, frame);
  HOPLOP_GO_TO(enter(target, registers));
}
Start:
Leave:
  return {next->destination->step, nullptr};
}

}  // namespace hoplop
