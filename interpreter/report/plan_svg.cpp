#include "interpreter/report/plan_svg.hpp"

#include <algorithm>
#include <map>

#include "interpreter/report/graph_layout.hpp"
#include "interpreter/report/markup.hpp"

// Each fused group is laid out by itself, with a port for every value that enters or leaves it. It is then one box in
// the layout of the plan, so no other operator strays into its frame.
namespace hoplop::report {
namespace {

using layout::Box;
using layout::Point;

// These follow the fonts of the style sheet.
constexpr double label_advance = 7.9, note_advance = 6.7, line_height = 14;
constexpr double padding = 12, caption_height = 26;

double width_of(std::string_view text, double advance) { return static_cast<double>(text.size()) * advance; }

std::string joined(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + ", " + second;
}

std::string path_through(std::span<const Point> points, bool has_arrow) {
  std::string steps = fmt::format("M{:.0f} {:.0f}", points[0].x, points[0].y);
  for (std::size_t i = 1; i < points.size(); ++i) {
    const Point from = points[i - 1], to = points[i];
    if (from.y == to.y) continue;
    steps += from.x == to.x ? fmt::format("V{:.0f}", to.y)
                            : fmt::format("C{0:.0f} {1:.0f} {2:.0f} {1:.0f} {2:.0f} {3:.0f}", from.x,
                                          (from.y + to.y) / 2, to.x, to.y);
  }
  const Point end = points.back();
  return fmt::format(R"(<path class="edge" d="{}"/>)", steps) +
         (has_arrow ? fmt::format(R"(<path class="arrow" d="M{:.0f} {:.0f}l-3.5 -6h7z"/>)", end.x, end.y) : "");
}

// Something drawn with its top left corner at the origin.
struct Figure {
  Box box;
  std::string svg;
  bool is_node = true;
  // Where the values of nodes enter and leave, from the middle.
  std::map<int, double> entries, exits;
};

Figure node_figure(const PlanGraph::Node& node, std::string_view style, std::vector<std::string> notes) {
  std::erase(notes, "");
  double width = width_of(node.label, label_advance);
  for (const std::string& note : notes) width = std::max(width, width_of(note, note_advance));
  Figure figure{{width + 16, 23 + line_height * static_cast<double>(notes.size())}};
  const double middle = figure.box.width / 2;
  figure.svg =
      fmt::format(R"(<rect class="{}" width="{:.0f}" height="{:.0f}" rx="{}"/>)"
                  R"(<text class="label" x="{:.0f}" y="16">{}</text>)",
                  style, figure.box.width, figure.box.height, style == "value" ? 14 : 4, middle, escaped(node.label));
  for (double y = 16; const std::string& note : notes)
    figure.svg +=
        fmt::format(R"(<text class="note" x="{:.0f}" y="{:.0f}">{}</text>)", middle, y += line_height, escaped(note));
  // Operands arrive from left to right in their order.
  const auto count = static_cast<double>(node.inputs.size());
  for (double i = 0.5 - count / 2; const int input : node.inputs)
    figure.entries[input] = i++ * std::min(24.0, width / count);
  return figure;
}

// Figures joined wherever a value leaves one and enters a later one.
class Arrangement {
 public:
  explicit Arrangement(std::vector<Figure> figures) : figures_(std::move(figures)) {
    std::vector<Box> boxes;
    std::map<int, int> makers;
    for (const Figure& figure : figures_) {
      const auto index = static_cast<int>(boxes.size());
      boxes.push_back(figure.box);
      for (const auto& [value, offset] : figure.entries)
        links_.push_back({makers.at(value), index, figures_[makers.at(value)].exits.at(value), offset});
      for (const auto& exit : figure.exits) makers[exit.first] = index;
    }
    drawing_ = layout::lay_out(boxes, links_);
  }

  Point size() const { return drawing_.size; }
  double x_of(std::size_t figure) const { return drawing_.corners[figure].x; }

  std::string svg(Point corner) const {
    std::string text;
    for (std::size_t i = 0; i < figures_.size(); ++i)
      if (!figures_[i].svg.empty()) text += moved(figures_[i].svg, drawing_.corners[i]);
    for (std::size_t i = 0; i < links_.size(); ++i)
      text += path_through(drawing_.routes[i], figures_[links_[i].to].is_node);
    return moved(text, corner);
  }

 private:
  static std::string moved(const std::string& svg, Point by) {
    return fmt::format("<g transform=\"translate({:.0f} {:.0f})\">{}</g>\n", by.x, by.y, svg);
  }

  std::vector<Figure> figures_;
  std::vector<layout::Link> links_;
  layout::Drawing drawing_;
};

class PlanPainter {
 public:
  PlanPainter(const PlanGraph& graph, std::span<const GroupCost> costs) : graph_(graph), costs_(costs) {}

  std::string svg() const {
    std::vector<Figure> figures;
    for (int id = 0; id < std::ssize(graph_.nodes); ++id) {
      const int group = graph_.nodes[id].group;
      if (group == PlanGraph::no_group || !graph_.groups[group].lop->fused)
        figures.push_back(lone_figure(id));
      else if (id == graph_.groups[group].nodes.back())
        figures.push_back(fused_figure(group));
    }
    const Arrangement plan(std::move(figures));
    constexpr double margin = 4, least_scale = 0.75;
    const Point size{plan.size().x + 2 * margin, plan.size().y + 2 * margin};
    return fmt::format(
        R"(<svg class="plan" width="{0:.0f}" viewBox="0 0 {0:.0f} {1:.0f}" style="min-width:{2:.0f}px">{3}</svg>)",
        size.x, size.y, least_scale * size.x, plan.svg({margin, margin}));
  }

 private:
  std::string style_of(int group) const {
    return fmt::format("{}{}", graph_.groups[group].on_ranks ? "mpi" : "cp", costs_[group].is_hot ? " hot" : "");
  }

  Figure lone_figure(int id) const {
    const PlanGraph::Node& node = graph_.nodes[id];
    Figure figure = node.group == PlanGraph::no_group
                        ? node_figure(node, "value", {node.result})
                        : node_figure(node, style_of(node.group),
                                      {node.result, joined(joined(graph_.groups[node.group].caption(), node.line),
                                                           costs_[node.group].note)});
    figure.exits[id] = 0;
    return figure;
  }

  bool leaves_group(int id) const {
    return std::ranges::any_of(graph_.nodes, [&](const PlanGraph::Node& user) {
      return user.group != graph_.nodes[id].group && std::ranges::count(user.inputs, id) > 0;
    });
  }

  Figure fused_figure(int group) const {
    std::vector<Figure> parts;
    std::map<int, std::size_t> entries, exits;  // The part that is each value's port.
    for (const int id : graph_.groups[group].nodes) {
      const PlanGraph::Node& node = graph_.nodes[id];
      for (const int input : node.inputs)
        if (graph_.nodes[input].group != group && entries.try_emplace(input, parts.size()).second)
          parts.push_back({.box = {.layer = Box::Layer::First}, .is_node = false, .exits = {{input, 0}}});
      parts.emplace_back(node_figure(node, "member", {joined(node.result, node.line)})).exits[id] = 0;
      if (!leaves_group(id)) continue;
      exits[id] = parts.size();
      parts.push_back({.box = {.layer = Box::Layer::Last}, .is_node = false, .entries = {{id, 0}}});
    }
    const Arrangement inside(std::move(parts));
    const std::string caption = joined(graph_.groups[group].caption(), costs_[group].note);
    const double width = std::max(inside.size().x, width_of(caption, label_advance)) + 2 * padding;
    const double top = entries.empty() ? caption_height + padding / 2 : caption_height - padding;
    Figure figure{.box = {width, top + inside.size().y + (exits.empty() ? padding : 0)}, .is_node = false};
    figure.svg = fmt::format(R"(<rect class="{}" width="{:.0f}" height="{:.0f}" rx="8"/>)", style_of(group), width,
                             figure.box.height) +
                 inside.svg({(width - inside.size().x) / 2, top});
    for (const auto& [value, port] : exits) figure.exits[value] = inside.x_of(port) - inside.size().x / 2;
    for (const auto& [value, port] : entries) {
      figure.entries[value] = inside.x_of(port) - inside.size().x / 2;
      figure.svg += fmt::format(R"(<path class="edge" d="M{:.0f} 0V{:.0f}"/>)", width / 2 + figure.entries[value], top);
    }
    figure.svg +=
        fmt::format(R"(<text class="caption {}" x="{}" y="18">{}</text>)", style_of(group), padding, escaped(caption));
    return figure;
  }

  const PlanGraph& graph_;
  std::span<const GroupCost> costs_;
};

}  // namespace

std::string plan_as_svg(const PlanGraph& graph, std::span<const GroupCost> costs) {
  return PlanPainter(graph, costs).svg();
}

}  // namespace hoplop::report
