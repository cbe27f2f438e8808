#include "interpreter/report/graph_layout.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

namespace hoplop::report::layout {
namespace {

constexpr double column_gap = 14, row_gap = 22;

// Each box stands just above the first that uses it, which keeps links short.
std::vector<int> choose_layers(std::span<const Box> boxes, std::span<const Link> links) {
  std::vector<Link> sorted(links.begin(), links.end());
  std::ranges::stable_sort(sorted, {}, &Link::from);
  const bool has_first = std::ranges::count(boxes, Box::Layer::First, &Box::layer) > 0;
  std::vector<int> layers;
  for (const Box& box : boxes) layers.push_back(has_first && box.layer != Box::Layer::First);
  for (const Link& link : sorted) layers[link.to] = std::max(layers[link.to], layers[link.from] + 1);
  int last = 0;
  for (std::size_t i = 0; i < boxes.size(); ++i)
    last = std::max(last, layers[i] + (boxes[i].layer != Box::Layer::Last));
  for (std::size_t i = 0; i < boxes.size(); ++i)
    if (boxes[i].layer == Box::Layer::Last) layers[i] = last;
  for (auto link = sorted.rbegin(); link != sorted.rend(); ++link) {
    if (boxes[link->from].layer == Box::Layer::First) continue;
    const bool is_first_link = link == sorted.rbegin() || link[-1].from != link->from;
    layers[link->from] = is_first_link ? layers[link->to] - 1 : std::min(layers[link->from], layers[link->to] - 1);
  }
  return layers;
}

class Layout {
 public:
  Layout(std::span<const Box> boxes, std::span<const Link> links) : boxes_(boxes), links_(links) {
    const std::vector<int> layers = choose_layers(boxes, links);
    for (std::size_t i = 0; i < boxes.size(); ++i) add_item(layers[i], boxes[i].width, boxes[i].height);
    for (const Link& link : links) add_chain(link);
  }

  Drawing draw() {
    constexpr int sweeps = 8;
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      for (Row& row : rows_) arrange(row, true, sweep == sweeps - 1);
      for (auto row = rows_.rbegin(); row != rows_.rend(); ++row) arrange(*row, sweep == sweeps - 1, true);
    }
    Drawing drawing{.size = settle()};
    for (std::size_t i = 0; i < boxes_.size(); ++i)
      drawing.corners.push_back({items_[i].x - items_[i].width / 2, top_of(items_[i])});
    for (std::size_t i = 0; i < links_.size(); ++i) drawing.routes.push_back(route(links_[i], chains_[i]));
    return drawing;
  }

 private:
  // Wants this item's middle at that of a neighbour, plus the offset.
  struct Pull {
    int neighbour;
    double offset;
  };
  // A box, or the place where a link crosses a layer.
  struct Item {
    int layer;
    double width, height;
    double x = 0;
    std::vector<Pull> pulls;
  };
  struct Row {
    std::vector<int> items;
    double top = 0, height = 0;
  };

  int add_item(int layer, double width, double height) {
    if (layer >= std::ssize(rows_)) rows_.resize(layer + 1);
    rows_[layer].height = std::max(rows_[layer].height, height);
    items_.push_back({layer, width, height});
    return rows_[layer].items.emplace_back(static_cast<int>(items_.size() - 1));
  }

  void connect(int upper, int lower, double offset) {
    items_[lower].pulls.push_back({upper, offset});
    items_[upper].pulls.push_back({lower, -offset});
  }

  // The links that leave one point share their way down.
  void add_chain(const Link& link) {
    std::vector<int>& chain = chains_.emplace_back();
    int upper = link.from;
    double offset = link.from_offset;
    for (int layer = items_[link.from].layer + 1; layer < items_[link.to].layer; ++layer, offset = 0) {
      const auto [found, is_new] = crossings_.try_emplace({link.from, link.from_offset, layer});
      if (is_new) connect(upper, found->second = add_item(layer, 0, 0), offset);
      chain.push_back(upper = found->second);
    }
    connect(upper, link.to, offset - link.to_offset);
  }

  double wanted_x(const Item& item, bool looks_up, bool looks_down) const {
    double sum = 0, count = 0;
    for (const Pull& pull : item.pulls) {
      const Item& neighbour = items_[pull.neighbour];
      if (!(neighbour.layer < item.layer ? looks_up : looks_down)) continue;
      sum += neighbour.x + pull.offset;
      ++count;
    }
    return count > 0 ? sum / count : item.x;
  }

  // Sorts a row by where its items want to be. Those that would overlap move as one run, to their mean wish.
  void arrange(Row& row, bool looks_up, bool looks_down) {
    for (const int id : row.items) items_[id].x = wanted_x(items_[id], looks_up, looks_down);
    std::ranges::stable_sort(row.items, {}, [&](int id) { return items_[id].x; });
    struct Run {
      double shifts;
      int count;
      double shift() const { return shifts / count; }
    };
    std::vector<Run> runs;
    for (double left = 0; const int id : row.items) {
      const double packed = left + items_[id].width / 2;
      Run run{std::exchange(items_[id].x, packed) - packed, 1};
      for (; !runs.empty() && runs.back().shift() > run.shift(); runs.pop_back())
        run = {run.shifts + runs.back().shifts, run.count + runs.back().count};
      runs.push_back(run);
      left += items_[id].width + column_gap;
    }
    for (auto id = row.items.begin(); const Run& run : runs)
      for (int i = 0; i < run.count; ++i) items_[*id++].x += run.shift();
  }

  // Moves the drawing to the origin, and gives its size.
  Point settle() {
    if (items_.empty()) return {};
    double left = items_[0].x, right = left, top = 0;
    for (const Item& item : items_) {
      left = std::min(left, item.x - item.width / 2);
      right = std::max(right, item.x + item.width / 2);
    }
    for (Item& item : items_) item.x -= left;
    for (Row& row : rows_) {
      row.top = top;
      if (!row.items.empty()) top += row.height + row_gap;
    }
    return {right - left, top - row_gap};
  }

  double top_of(const Item& item) const { return rows_[item.layer].top + (rows_[item.layer].height - item.height) / 2; }

  std::vector<Point> route(const Link& link, std::span<const int> chain) const {
    const Item &from = items_[link.from], &to = items_[link.to];
    const auto bottom_of_row = [&](const Item& item) { return rows_[item.layer].top + rows_[item.layer].height; };
    const double from_x = from.x + link.from_offset, to_x = to.x + link.to_offset;
    std::vector<Point> points = {{from_x, top_of(from) + from.height}, {from_x, bottom_of_row(from)}};
    for (const int id : chain)
      points.insert(points.end(),
                    {{items_[id].x, rows_[items_[id].layer].top}, {items_[id].x, bottom_of_row(items_[id])}});
    points.insert(points.end(), {{to_x, rows_[to.layer].top}, {to_x, top_of(to)}});
    return points;
  }

  std::span<const Box> boxes_;
  std::span<const Link> links_;
  std::vector<Item> items_;  // The boxes come first.
  std::vector<Row> rows_;
  std::vector<std::vector<int>> chains_;  // The crossings of each link.
  std::map<std::tuple<int, double, int>, int> crossings_;
};

}  // namespace

Drawing lay_out(std::span<const Box> boxes, std::span<const Link> links) { return Layout(boxes, links).draw(); }

}  // namespace hoplop::report::layout
