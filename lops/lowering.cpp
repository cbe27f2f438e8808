#include "lops/lowering.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "hops/fusion/planner.hpp"
#include "lops/cluster.hpp"

namespace hoplop::lops {
namespace {

using hops::Hop;
using hops::HopId;

std::shared_ptr<FusedOperator> fuse_unit(const hops::Dag& dag, const hops::Unit& unit) {
  auto fused = std::make_shared<FusedOperator>();
  strip::Program& program = fused->program;
  std::map<HopId, int> value_of;
  for (const HopId input : unit.inputs) value_of[input] = program.inputs++;
  const auto member_for = [&](const Hop& hop) {
    FusedOperator::Member member{hop.op, {}, hop.where};
    for (const HopId input : hop.inputs) member.arguments.push_back(value_of.at(input));
    return member;
  };
  for (const HopId id : unit.members) {
    hops::Role role = hops::role_of(dag, dag[id]);
    if (role.is != hops::Role::Is::Step) continue;
    role.step.operands = fused->members.emplace_back(member_for(dag[id])).arguments;
    if (role.step.is == strip::Step::Is::Outer) role.step.operands.pop_back();  // The operator's name.
    if (role.step.is == strip::Step::Is::Cell)
      for (const HopId input : dag[id].inputs) program.expects_sparse |= dag[input].facts.sparse;
    fused->on_nonzeros |= role.on_nonzeros;
    value_of[id] = program.add(std::move(role.step));
  }
  // If the zeros turn out to matter, the operators run one by one: the first ones may still skip them.
  if (fused->on_nonzeros) program.expects_sparse = false;
  for (const HopId id : unit.outputs) {
    hops::Role role = hops::role_of(dag, dag[id]);
    const bool stores = role.is == hops::Role::Is::Step;
    const auto& member = fused->members.emplace_back(stores ? FusedOperator::Member{.arguments = {value_of.at(id)}}
                                                            : member_for(dag[id]));
    role.sink.source = member.arguments.front();
    role.sink.other = member.arguments.back();
    program.sinks.push_back(role.sink);
  }
  return fused;
}

// The ranks cut an input into bands or else copy it whole, so one that is needed both ways is passed twice.
void separate_whole_inputs(FusedOperator& fused, std::vector<HopId>& inputs) {
  for (std::size_t i = 0; i < fused.program.steps.size(); ++i) {
    strip::Step& step = fused.program.steps[i];
    const auto reads = [&](const FusedOperator::Member& member) {
      return std::ranges::count(member.arguments, step.operands[1]);
    };
    if (step.is != strip::Step::Is::Product ||
        std::transform_reduce(fused.members.begin(), fused.members.end(), std::ptrdiff_t{0}, std::plus(), reads) == 1)
      continue;
    inputs.push_back(inputs[step.operands[1]]);
    const int twin = fused.add_input();
    fused.members[i].arguments[1] = step.operands[1] = twin;
  }
}

// A plan must not keep the lists and texts of its first run alive, nor make them shared.
hops::Facts lasting(hops::Facts facts) {
  if (!facts.sample.is_number() && !facts.exact) facts.sample = {};
  return facts;
}

// First lists the LOPs over numbered values, which are the hops and some copies of them, then gives each value a place.
class Lowering {
 public:
  Lowering(const hops::Dag& dag, Operand::In target, std::vector<Value> first_constants)
      : dag_(dag), target_(target), values_(dag.hops.size()) {
    list_.constants = std::move(first_constants);
    for (HopId id = 0; id < dag.size(); ++id) values_[id].facts = &dag[id].facts;
  }

  LopList run(std::span<const hops::Slot> spent, bool fuse) {
    for (const hops::Unit& unit : hops::plan_units(dag_, fuse)) add_unit(unit);
    const std::vector<hops::Write> writes = with_own_values(dag_.writes);
    place_leaves(spent);
    place_writes(writes);
    for (std::size_t i = 0; i < steps_.size(); ++i) assign_registers(i);
    return std::move(list_);
  }

 private:
  struct Numbered {
    const hops::Facts* facts = nullptr;
    std::optional<Operand> place;
    int made_by = -1;
    int last_reader = -1;
    bool kept = false;  // It outlives its last reader.
  };
  struct Step {
    std::vector<HopId> inputs, outputs;
  };

  void add_step(Lop lop, Step step) {
    const auto index = static_cast<int>(steps_.size());
    for (const HopId id : step.inputs) values_[id].last_reader = index;
    for (const HopId id : step.outputs) values_[id].made_by = index;
    list_.lops.push_back(std::move(lop));
    steps_.push_back(std::move(step));
  }

  void add_unit(const hops::Unit& unit) {
    const Hop& last = dag_[unit.outputs.back()];
    if (unit.members.size() == 1) return add_step({.op = last.op, .where = last.where}, {last.inputs, unit.outputs});
    std::shared_ptr<FusedOperator> fused = fuse_unit(dag_, unit);
    std::vector<HopId> inputs = unit.inputs;
    if (cluster) separate_whole_inputs(*fused, inputs);
    add_step({.fused = std::move(fused), .where = last.where}, {inputs, unit.outputs});
  }

  HopId add_copy(HopId source) {
    const auto copy = static_cast<HopId>(values_.size());
    values_.push_back({values_[source].facts});
    add_step({}, {{source}, {copy}});
    return copy;
  }

  // A value can be made in one variable only; others get copies.
  std::vector<hops::Write> with_own_values(std::vector<hops::Write> writes) {
    std::vector<bool> claimed(dag_.hops.size());
    for (hops::Write& write : writes) {
      const HopId value = write.value;
      if (!dag_[value].op || claimed[value]) write.value = add_copy(value);
      claimed[value] = true;
    }
    return writes;
  }

  void place_leaves(std::span<const hops::Slot> spent) {
    for (HopId id = 0; id < dag_.size(); ++id) {
      const Hop& hop = dag_[id];
      if (hop.is == Hop::Is::Call) continue;
      Numbered& value = values_[id];
      value.kept = hop.is != Hop::Is::Read || !std::binary_search(spent.begin(), spent.end(), hop.slot);
      if (hop.is == Hop::Is::Literal) {
        value.place = Operand{.in = Operand::In::Constant, .index = static_cast<std::int32_t>(list_.constants.size())};
        list_.constants.push_back(hop.facts.sample);
      } else {
        value.place =
            Operand{.in = hop.is == Hop::Is::Read ? Operand::In::Variable : Operand::In::Hoisted, .index = hop.slot};
        if (hop.is == Hop::Is::Read && target_ == Operand::In::Variable) old_value_[hop.slot] = id;
      }
    }
  }

  // A result goes straight to its variable, unless the old value is still to be read; then it moves there at the end.
  void place_writes(const std::vector<hops::Write>& writes) {
    for (const hops::Write& write : writes) {
      const auto old = old_value_.find(write.slot);
      const bool in_the_way =
          old != old_value_.end() && values_[old->second].last_reader > values_[write.value].made_by;
      Numbered& value = values_[in_the_way ? add_copy(write.value) : write.value];
      value.place = Operand{.in = target_, .index = write.slot};
      value.kept = true;
    }
  }

  Operand new_temporary() {
    if (free_.empty()) free_.push_back(list_.temporaries++);
    const std::int32_t index = free_.back();
    free_.pop_back();
    return {.in = Operand::In::Temporary, .index = index};
  }

  void assign_registers(std::size_t index) {
    const Step& step = steps_[index];
    Lop& lop = list_.lops[index];
    for (auto input = step.inputs.begin(); input != step.inputs.end(); ++input) {
      const Numbered& value = values_[*input];
      Operand& operand = lop.inputs.emplace_back(*value.place);
      operand.last_use = !value.kept && value.last_reader == static_cast<int>(index) &&
                         std::find(input + 1, step.inputs.end(), *input) == step.inputs.end();
      if (operand.last_use && operand.in == Operand::In::Temporary) free_.push_back(operand.index);
      lop.input_facts.push_back(lasting(*value.facts));
    }
    for (const HopId output : step.outputs) {
      Numbered& value = values_[output];
      if (!value.place) value.place = new_temporary();
      lop.outputs.emplace_back(*value.place).last_use = !value.kept && value.last_reader < 0;
      lop.output_facts.push_back(lasting(*value.facts));
    }
  }

  const hops::Dag& dag_;
  Operand::In target_;
  std::vector<Numbered> values_;
  std::vector<Step> steps_;  // One for each LOP.
  std::map<hops::Slot, HopId> old_value_;
  std::vector<std::int32_t> free_;
  LopList list_;
};

}  // namespace

LopList lower(const hops::Dag& dag, Operand::In target, std::span<const hops::Slot> spent, bool fuse,
              std::vector<Value> first_constants) {
  return Lowering(dag, target, std::move(first_constants)).run(spent, fuse);
}

}  // namespace hoplop::lops
