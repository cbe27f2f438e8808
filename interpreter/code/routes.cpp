#include "interpreter/code/routes.hpp"

#include <algorithm>

#include "interpreter/program/function.hpp"
#include "runtime/base/budget.hpp"

namespace hoplop {
namespace {

using Opcode = Instruction::Opcode;

// Beyond this many at one statement, some knowledge is given up.
constexpr std::size_t most_entrances = 8;

class RouteBuilder {
 public:
  RouteBuilder(const Function& function, const Step& step, Knowledge knowledge)
      : function_(function), step_(step), knowledge_(std::move(knowledge)) {
    add({.opcode = Opcode::Start});
  }

  void add_plan(const lops::Plan& plan, std::span<const Instruction> selected) {
    route_.instructions[0].constants = plan.body().constants.data();
    add_guards(plan.guards());
    for (const Instruction& instruction : selected) add(instruction);
  }

  void add_jump(Destination destination) {
    add({.opcode = Opcode::Jump, .destination = &route_.destinations.emplace_back(std::move(destination))});
  }

  void go_on_at(std::size_t statement) { add_jump({&step_, statement, knowledge_}); }

  void add_exit() {
    switch (step_.exit) {
      case Exit::Jump:
      case Exit::Enter:
        return follow(step_.edges[0], knowledge_);
      case Exit::Branch:
        if (step_.operands[0].slot == no_slot) break;
        return fork({.opcode = Opcode::Branch, .a = variable(step_.operands[0].slot)});
      case Exit::ForNext:
      case Exit::ParforNext:
        return fork({.opcode = Opcode::Count, .out = variable(step_.results[0]), .a = variable(step_.loop_state)});
      default:
        break;
    }
    add({.opcode = Opcode::Leave, .destination = here()});
  }

  Route finish(Destination retry) && {
    for (const std::size_t guard : guards_) land_here(guard);
    if (!guards_.empty()) add_jump(std::move(retry));
    return std::move(route_);
  }

 private:
  std::size_t add(const Instruction& instruction) {
    knowledge_.follow(instruction);
    route_.instructions.push_back(instruction);
    return route_.instructions.size() - 1;
  }

  void land_here(std::size_t test) {
    route_.instructions[test].skip = static_cast<std::int32_t>(route_.instructions.size() - test);
  }

  const Destination* here() { return &route_.destinations.emplace_back(Destination{&step_}); }

  void require(const Knowledge::Fact& fact, const Instruction& guard) {
    if (knowledge_.implies(fact)) return;
    guards_.push_back(add(guard));
    knowledge_.learn(fact);
  }

  void add_guards(const lops::Guards& guards) {
    for (const lops::Guards::SizeGuard& size : guards.sizes())
      if (size.is_dense_shape())
        require({size.slot, Kind::Matrix, size.size.rows, size.size.cols},
                {.opcode = Opcode::GuardShape, .a = variable(size.slot), .size = &size});
    for (const auto& [slot, kind] : guards.kinds())
      require({slot, kind}, {.opcode = Opcode::GuardKind, .kind = kind, .a = variable(slot)});
    for (const lops::Guards::SizeGuard& size : guards.sizes())
      if (!size.is_dense_shape()) guards_.push_back(add({.opcode = Opcode::GuardSize, .size = &size}));
  }

  void follow(const Edge& edge, Knowledge knowledge) {
    for (const Slot slot : edge.drops) {
      if (!is_number(knowledge.kind_of(slot)))
        route_.instructions.push_back({.opcode = Opcode::Drop, .a = variable(slot)});
      knowledge.forget(slot);
    }
    add_jump({&function_.steps[edge.target], 0, std::move(knowledge), &edge});
  }

  // Both tests leave a case that they do not know to the machine.
  void fork(Instruction test) {
    test.destination = here();
    const std::size_t position = add(test);
    if (test.opcode == Opcode::Branch && step_.operands[0].is_last_use) knowledge_.forget(test.a.index);
    Knowledge if_true = knowledge_;
    if (test.opcode == Opcode::Count) if_true.learn({test.out.index, Kind::Int});
    follow(step_.edges[0], std::move(if_true));
    land_here(position);
    follow(step_.edges[1], knowledge_);
  }

  const Function& function_;
  const Step& step_;
  Knowledge knowledge_;
  Route route_;
  std::vector<std::size_t> guards_;
};

const lops::Plan& plan_for(const lops::RunnableBlock& block, std::size_t statement, const Value* frame) try {
  return block.plan_for(statement, frame);
} catch (const std::bad_alloc& failure) {
  throw Error(block.block().statements[statement].terms.back().where, "{}", message_of(failure));
}

}  // namespace

const Instruction* Routes::link_start(const Function& function, const Step& step, const Value* frame) {
  const Destination destination{&step};
  return start_ = link(function, {.opcode = Opcode::Jump, .destination = &destination}, frame);
}

const Instruction* Routes::link(const Function& function, const Instruction& jump, const Value* frame) {
  const std::lock_guard lock(mutex_);
  const std::atomic_ref target(jump.target);
  if (target.load()) return target;  // Another thread was first.
  const Destination& to = *jump.destination;
  Entrance& entrance = to.retries ? *to.retries : entrance_for(to);
  return target = to.retries || entrance.routes.empty() ? add_route(function, to, entrance, frame)
                                                        : entrance.routes.front().instructions.data();
}

Entrance& Routes::entrance_for(const Destination& destination) {
  std::list<Entrance>& entrances = entrances_[destination.statement];
  const Knowledge& knowledge = destination.knowledge;
  Entrance* best = nullptr;
  for (Entrance& entrance : entrances)
    if (knowledge.implies(entrance.knowledge) && (!best || !best->knowledge.implies(entrance.knowledge)))
      best = &entrance;
  if (entrances.size() >= most_entrances) return best ? *best : entrances.emplace_back();
  return best && best->knowledge.implies(knowledge) ? *best : entrances.emplace_back(Entrance{knowledge});
}

const Instruction* Routes::add_route(const Function& function, const Destination& to, Entrance& entrance,
                                     const Value* frame) {
  const Step& step = *to.step;
  RouteBuilder builder(function, step, entrance.knowledge);
  const lops::Plan* plan = step.block ? &plan_for(*step.block, to.statement, frame) : nullptr;
  if (plan) {
    if (!selected_.contains(plan)) selected_[plan] = select_instructions(*plan);
    builder.add_plan(*plan, selected_[plan]);
  }
  if (plan && plan->end() < step.block->block().statements.size())
    builder.go_on_at(plan->end());
  else
    builder.add_exit();
  const Destination retry{.step = &step, .statement = to.statement, .retries = &entrance};
  return entrance.routes.emplace_back(std::move(builder).finish(retry)).instructions.data();
}

}  // namespace hoplop
