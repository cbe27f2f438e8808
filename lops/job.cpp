#include "lops/job.hpp"
#include "runtime/base/budget.hpp"

#include <algorithm>
#include <map>

#include "lops/statistics.hpp"

namespace hoplop::lops {
namespace {

Operand own_register(std::int32_t index, bool last_use = false) { return {Operand::In::Temporary, last_use, index}; }

// Gives each value that enters the LOPs or is made by them a register of its own.
class Packer {
 public:
  Lop pack(std::span<const Lop> lops) {
    find_inputs(lops);
    for (const Lop& lop : lops) add(lop);
    for (const auto& [place, index] : live_) {
      if (index < std::ssize(packed_.inputs)) continue;
      packed_.outputs.push_back({.in = place.first, .index = place.second});
      job_.results.push_back(index);
    }
    mark_last_uses();
    job_.listing.assign(lops.begin(), lops.end());
    job_.from_local_inputs = std::ranges::any_of(lops, [](const Lop& lop) {
      return !lop.method.empty() && std::ranges::none_of(lop.input_facts, &hops::Facts::remote);
    });
    job_.is_piecewise =
        std::ranges::all_of(lops, [](const Lop& lop) { return lop.method.empty() || lop.is_piecewise; });
    packed_.where = lops.front().where;
    packed_.job = std::make_shared<const Job>(std::move(job_));
    return std::move(packed_);
  }

 private:
  void find_inputs(std::span<const Lop> lops) {
    std::map<Operand::Place, bool> seen;
    for (const Lop& lop : lops) {
      for (const Operand input : lop.inputs) {
        if (!seen.emplace(input.place(), true).second) continue;
        live_[input.place()] = job_.registers++;
        packed_.inputs.push_back({.in = input.in, .index = input.index});
      }
      for (const Operand output : lop.outputs) seen.emplace(output.place(), true);
    }
  }

  void add(const Lop& lop) {
    Lop& own = job_.lops.emplace_back(Lop{.op = lop.op, .fused = lop.fused, .where = lop.where});
    for (const Operand input : lop.inputs) {
      const std::int32_t index = live_.at(input.place());
      own.inputs.push_back(own_register(index));
      if (!input.last_use) continue;
      if (index < std::ssize(packed_.inputs)) packed_.inputs[index].last_use = true;
      live_.erase(input.place());
    }
    for (const Operand output : lop.outputs) {
      if (!output.last_use) live_[output.place()] = job_.registers;
      own.outputs.push_back(own_register(job_.registers++, output.last_use));
    }
  }

  void mark_last_uses() {
    std::vector<bool> needed(job_.registers);
    for (const std::int32_t result : job_.results) needed[result] = true;
    for (auto lop = job_.lops.rbegin(); lop != job_.lops.rend(); ++lop)
      for (auto input = lop->inputs.rbegin(); input != lop->inputs.rend(); ++input) {
        input->last_use = !needed[input->index];
        needed[input->index] = true;
      }
  }

  Job job_;
  Lop packed_;
  std::map<Operand::Place, std::int32_t> live_;  // The register that stands for each place of the plan.
};

}  // namespace

std::vector<Value> Job::run(std::span<Value> inputs, LopRunner run_one) const {
  std::vector<Value> values(registers), arguments;
  std::ranges::move(inputs, values.begin());
  const Registers own{{nullptr, values.data(), nullptr, nullptr}};
  for (const Lop& lop : lops) try {
      for (const Operand input : lop.inputs) arguments.push_back(own.fetch(input));
      std::vector<Value> outputs = !lop.op && !lop.fused ? arguments
                                   : is_profiling        ? run_member(lop, arguments, run_one)
                                                         : run_one(lop, arguments);
      arguments.clear();
      for (std::size_t i = 0; i < outputs.size(); ++i)
        if (!lop.outputs[i].last_use) own[lop.outputs[i]] = std::move(outputs[i]);
    } catch (Error& error) {
      error.locate(lop.where);
      throw;
    } catch (const std::bad_alloc& failure) {
      throw Error(lop.where, "{}", message_of(failure));
    }
  for (const std::int32_t result : results) arguments.push_back(std::move(values[result]));
  return arguments;
}

std::shared_ptr<const Job> job_of(const Lop& lop) {
  Job job{.listing = {lop}, .is_piecewise = lop.is_piecewise};
  Lop& own = job.lops.emplace_back(Lop{.op = lop.op, .fused = lop.fused, .where = lop.where});
  while (own.inputs.size() < lop.inputs.size()) own.inputs.push_back(own_register(job.registers++, true));
  while (own.outputs.size() < lop.outputs.size()) {
    job.results.push_back(job.registers);
    own.outputs.push_back(own_register(job.registers++));
  }
  return std::make_shared<const Job>(std::move(job));
}

Lop pack(std::span<const Lop> lops) { return Packer().pack(lops); }

}  // namespace hoplop::lops
