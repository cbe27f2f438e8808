#include "interpreter/checkpoint/live_slots.hpp"

#include <bit>
#include <queue>

namespace hoplop::checkpoint {
namespace {

constexpr int group_size = 64;

std::uint64_t bit_of(Slot slot) { return std::uint64_t{1} << slot % group_size; }

}  // namespace

LiveSlots::LiveSlots(const Function& function)
    : function_(function),
      uses_(function.variable_names.size() / group_size + 1),
      predecessors_(function.steps.size()) {
  for (int step = 0; step < std::ssize(function.steps); ++step) {
    note_uses(step);
    for (const Edge& edge : function.steps[step].edges)
      if (edge.target != Edge::nowhere) predecessors_[edge.target].push_back(step);
  }
}

// In the order in which the step runs.
void LiveSlots::note_uses(int number) {
  const auto use_of = [&](Slot slot) -> Use& {
    std::vector<Use>& uses = uses_[slot / group_size];
    return uses.empty() || uses.back().step != number ? uses.emplace_back(Use{number}) : uses.back();
  };
  const auto read = [&](Slot slot) {
    Use& use = use_of(slot);
    use.reads |= bit_of(slot) & ~use.sets;
  };
  const auto set = [&](Slot slot) { use_of(slot).sets |= bit_of(slot); };
  const Step& step = function_.steps[number];
  for (const hops::Statement& statement : statements_of(step)) {
    for (const hops::Term& term : statement.terms)
      if (term.is == hops::Term::Is::Variable) read(term.slot);
    if (statement.target != no_slot) set(statement.target);
  }
  for (const Operand& operand : step.operands)
    if (operand.slot != no_slot) read(operand.slot);
  for (int i = 0; step.loop_state != no_slot && i < loop_state_slots; ++i)
    starts_loop(step) ? set(step.loop_state + i) : read(step.loop_state + i);
  for (const Slot result : step.results) use_of(result).results |= bit_of(result);
}

std::vector<Slot> LiveSlots::find(int wanted) const {
  std::vector<Slot> slots;
  std::vector<Use> use_at(function_.steps.size());
  std::vector<Mask> live(function_.steps.size());
  const auto live_along = [&](const Edge& edge) { return edge.target == Edge::nowhere ? 0 : live[edge.target]; };
  for (int group = 0; group < std::ssize(uses_); ++group) {
    std::priority_queue<int> waiting;  // Later steps first, so that few are visited twice.
    std::vector<int> changed;
    for (const Use& use : uses_[group]) {
      use_at[use.step] = use;
      waiting.push(use.step);
    }
    while (!waiting.empty()) {
      const int step = waiting.top();
      waiting.pop();
      const Use& use = use_at[step];
      const auto& edges = function_.steps[step].edges;
      const Mask now = use.reads | (((live_along(edges[0]) & ~use.results) | live_along(edges[1])) & ~use.sets);
      if (std::exchange(live[step], now) == now) continue;
      changed.push_back(step);
      for (const int before : predecessors_[step]) waiting.push(before);
    }
    for (Mask rest = live[wanted]; rest != 0; rest &= rest - 1)
      slots.push_back(group * group_size + std::countr_zero(rest));
    for (const int step : changed) live[step] = 0;
    for (const Use& use : uses_[group]) use_at[use.step] = {};
  }
  return slots;
}

std::vector<Slot> LiveSlots::at(int step) const {
  constexpr std::size_t most_answers = 256;
  if (const auto known = answers_.find(step); known != answers_.end()) return known->second;
  if (answers_.size() == most_answers) answers_.clear();
  return answers_[step] = find(step);
}

}  // namespace hoplop::checkpoint
