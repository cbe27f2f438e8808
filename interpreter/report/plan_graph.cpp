#include "interpreter/report/plan_graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "hops/explain.hpp"
#include "interpreter/report/summary.hpp"
#include "lops/job.hpp"

namespace hoplop::report {
namespace {

using lops::Lop;
using lops::Operand;

constexpr std::size_t longest_label = 32;
constexpr int no_node = -1;
constexpr const char* input_mark = "·";

// An operand: a literal, a node, or a value that gets its node when it is first used.
struct Source {
  const Value* literal = nullptr;
  int node = no_node;
  std::string name;
};

std::string describe_result(const hops::Facts& facts) {
  if (!facts.is_matrix())
    return facts.type == hops::Facts::Type::Unknown || facts.is_none() ? "" : hops::describe(facts);
  return hops::describe_shape(facts) + (facts.sparse ? " sparse" : "");
}

std::string label_for(std::string_view name, std::vector<std::string> arguments) {
  while (!arguments.empty() && arguments.back().empty()) arguments.pop_back();
  const bool is_symbol = std::ranges::none_of(name, [](unsigned char c) { return std::isalpha(c) || c == '['; });
  if (std::ranges::count(arguments, input_mark) == std::ssize(arguments) || name.find(' ') != std::string_view::npos)
    return std::string(name);
  if (is_symbol && arguments.size() == 2) return fmt::format("{} {} {}", arguments[0], name, arguments[1]);
  return fmt::format("{}({})", name, fmt::join(arguments, ", "));
}

void for_each_operator(std::span<const Lop> lops, FunctionRef<void(const Lop&, bool in_job)> visit) {
  for (const Lop& lop : lops) {
    if (!lop.is_job()) visit(lop, false);
    if (lop.is_job())
      for (const Lop& member : lop.job->listing) visit(member, true);
  }
}

class GraphBuilder {
 public:
  GraphBuilder(const lops::PlanRecord& plan, FunctionRef<bool(const Lop&)> is_shown, std::size_t most_members)
      : plan_(plan), is_shown_(is_shown), most_members_(most_members) {}

  PlanGraph build() {
    const SourceLine first = source_map().lines_of(plan_.first).back(), last = source_map().lines_of(plan_.last).back();
    graph_.title = describe(first, last.number);
    for (const lops::PlanRecord::Part* part : {&plan_.once, &plan_.body}) {
      part_ = part;
      for_each_operator(part->lops, [&](const Lop& lop, bool in_job) { add(lop, in_job); });
    }
    for (const auto& [place, source] : places_) {
      if (!is_set(place, source)) continue;
      std::string& result = graph_.nodes[source.node].result;
      result =
          excerpt(fmt::format("{}{}{}", name_of(place.second), result.empty() ? "" : ": ", result), 2 * longest_label);
    }
    return std::move(graph_);
  }

 private:
  std::string name_of(std::int32_t slot) const { return excerpt((*plan_.variable_names)[slot], longest_label); }

  bool is_set(Operand::Place place, const Source& source) const {
    return place.first == Operand::In::Variable && source.node != no_node && source.name != name_of(place.second);
  }

  int add_node(PlanGraph::Node node) {
    graph_.nodes.push_back(std::move(node));
    return static_cast<int>(graph_.nodes.size() - 1);
  }

  Source& source_at(Operand operand) {
    if (operand.in == Operand::In::Constant) return places_[operand.place()] = {&part_->constants[operand.index]};
    const auto [found, is_new] = places_.try_emplace(operand.place());
    if (is_new) found->second.name = name_of(operand.index);
    return found->second;
  }

  Source use(Operand operand, const hops::Facts& facts) {
    Source& source = source_at(operand);
    if (!source.literal && source.node == no_node) source.node = add_node({source.name, describe_result(facts)});
    return source;
  }

  Source add_operator(std::string_view name, std::span<const Source> sources, const hops::Facts& facts,
                      Location where) {
    PlanGraph::Node node{.result = describe_result(facts), .group = static_cast<int>(graph_.groups.size() - 1)};
    std::vector<std::string> arguments;
    for (const Source& source : sources) {
      arguments.push_back(!source.literal             ? input_mark
                          : source.literal->is_none() ? ""
                                                      : hops::describe_literal(*source.literal));
      if (!source.literal && std::ranges::count(node.inputs, source.node) == 0) node.inputs.push_back(source.node);
    }
    node.label = excerpt(label_for(name, std::move(arguments)), longest_label);
    if (where != Location::Unknown) node.line = fmt::format("line {}", source_map().lines_of(where).back().number);
    return {.node = graph_.groups.back().nodes.emplace_back(add_node(std::move(node)))};
  }

  std::vector<Source> add_members(const Lop& lop, std::vector<Source> values) {
    const std::vector<hops::Facts> facts = lops::facts_inside(*lop.fused, lop.input_facts);
    for (const lops::FusedOperator::Member& member : lop.fused->members) {
      std::vector<Source> arguments;
      for (const int argument : member.arguments) arguments.push_back(values[argument]);
      values.push_back(member.op ? add_operator(member.op->name(), arguments, facts[values.size()], member.where)
                                 : arguments[0]);
    }
    return {values.end() - std::ssize(lop.outputs), values.end()};
  }

  std::vector<Source> add_group(const Lop& lop, bool in_job) {
    constexpr std::size_t most_arguments = 16;
    const bool shows_members = lop.fused && lop.fused->members.size() <= most_members_;
    std::vector<Source> inputs;
    for (std::size_t i = 0; i < lop.inputs.size() && (shows_members || i < most_arguments); ++i)
      inputs.push_back(use(lop.inputs[i], lop.input_facts[i]));
    graph_.groups.push_back({&lop, in_job || !lop.method.empty(), part_ == &plan_.once});
    if (shows_members) return add_members(lop, std::move(inputs));
    if (lop.fused) {
      const std::string label = fmt::format("{} operators", lop.fused->members.size());
      return {lop.outputs.size(), add_operator(label, inputs, lop.output_facts[0], lop.where)};
    }
    return {add_operator(lop.name(), inputs, lop.output_facts[0], lop.where)};
  }

  void add(const Lop& lop, bool in_job) {
    const bool is_copy = !lop.op && !lop.fused;
    const std::vector<Source> results =
        is_copy          ? std::vector{source_at(lop.inputs[0])}
        : is_shown_(lop) ? add_group(lop, in_job)
                         : std::vector(lop.outputs.size(), Source{.name = fmt::format("from {}", lop.name())});
    for (std::size_t i = 0; i < results.size(); ++i) places_[lop.outputs[i].place()] = results[i];
  }

  const lops::PlanRecord& plan_;
  FunctionRef<bool(const Lop&)> is_shown_;
  std::size_t most_members_;
  const lops::PlanRecord::Part* part_ = nullptr;
  std::map<Operand::Place, Source> places_;
  PlanGraph graph_;
};

}  // namespace

std::string PlanGraph::Group::caption() const {
  return fmt::format("{}{}{}{}", on_ranks ? "MPI" : "CP", lop->fused ? " " : "", lop->fused ? lop->name() : "",
                     is_hoisted ? ", once for the loop" : "");
}

std::vector<const Lop*> operators_of(const lops::PlanRecord& plan) {
  std::vector<const Lop*> all;
  for (const std::span<const Lop> lops : {plan.once.lops, plan.body.lops})
    for_each_operator(lops, [&](const Lop& lop, bool /*unused*/) {
      if (lop.op || lop.fused) all.push_back(&lop);
    });
  return all;
}

PlanGraph graph_of(const lops::PlanRecord& plan, FunctionRef<bool(const Lop&)> is_shown, std::size_t most_members) {
  return GraphBuilder(plan, is_shown, most_members).build();
}

}  // namespace hoplop::report
