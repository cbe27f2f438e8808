#include "interpreter/report/plan_dot.hpp"

#include "interpreter/report/plan_graph.hpp"

namespace hoplop::report {
namespace {

// Graphviz gives a meaning to backslashes and to HTML entities, even in a quoted label.
std::string label(std::initializer_list<std::string_view> lines) {
  std::string text;
  for (const std::string_view line : lines) {
    if (!text.empty() && !line.empty()) text += "\\n";
    for (const char c : line) {
      if (c == '"' || c == '\\') text += '\\';
      text += c;
      if (c == '&') text += "amp;";
    }
  }
  return fmt::format("label=\"{}\"", text);
}

std::string group_as_dot(const PlanGraph& graph, const PlanGraph::Group& group, std::size_t plan) {
  const std::string_view fill = group.on_ranks ? "#ffe8cc" : "#dcebfa";
  std::string text;
  for (const int id : group.nodes) {
    const PlanGraph::Node& node = graph.nodes[id];
    const std::string note = group.lop->fused ? node.line : fmt::format("{}, {}", group.caption(), node.line);
    text += fmt::format("    p{}n{} [{}, fillcolor=\"{}\"]\n", plan, id, label({node.label, node.result, note}),
                        group.lop->fused ? "white" : fill);
  }
  if (!group.lop->fused) return text;
  return fmt::format("    subgraph cluster_p{}n{} {{\n    {}; style=\"rounded,filled\"; fillcolor=\"{}\"\n{}    }}\n",
                     plan, group.nodes[0], label({group.caption()}), fill, text);
}

std::string plan_as_dot(const PlanGraph& graph, std::size_t plan) {
  std::string text = fmt::format("  subgraph cluster_p{} {{\n    {}\n", plan, label({graph.title}));
  for (const PlanGraph::Group& group : graph.groups) text += group_as_dot(graph, group, plan);
  for (std::size_t id = 0; id < graph.nodes.size(); ++id) {
    const PlanGraph::Node& node = graph.nodes[id];
    if (node.group == PlanGraph::no_group)
      text += fmt::format("    p{}n{} [{}, shape=ellipse]\n", plan, id, label({node.label, node.result}));
    for (const int input : node.inputs) text += fmt::format("    p{0}n{1} -> p{0}n{2}\n", plan, input, id);
  }
  return text + "  }\n";
}

}  // namespace

std::string plans_as_dot(std::span<const lops::PlanRecord> plans) {
  std::string text =
      "digraph plans {\n  graph [fontname=sans, labeljust=l]\n"
      "  node [fontname=monospace, fontsize=10, shape=box, style=filled, fillcolor=white]\n";
  for (std::size_t i = 0; i < plans.size(); ++i)
    if (const PlanGraph graph = graph_of(plans[i], [](const lops::Lop&) { return true; }); !graph.nodes.empty())
      text += plan_as_dot(graph, i);
  return text + "}\n";
}

}  // namespace hoplop::report
