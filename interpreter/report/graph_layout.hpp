#pragma once

#include <span>
#include <vector>

// Lays a small DAG out in layers from top to bottom, after Sugiyama.
namespace hoplop::report::layout {

struct Point {
  double x = 0;
  double y = 0;
};

struct Box {
  enum class Layer : char { Any, First, Last };

  double width = 0;
  double height = 0;
  Layer layer = Layer::Any;
};

// From the bottom of a box to the top of a later one. The offsets are from the middles of those sides.
struct Link {
  int from = 0;
  int to = 0;
  double from_offset = 0;
  double to_offset = 0;
};

struct Drawing {
  Point size;
  std::vector<Point> corners;              // The top left of each box.
  std::vector<std::vector<Point>> routes;  // The points through which each link passes, clear of all boxes.
};

Drawing lay_out(std::span<const Box> boxes, std::span<const Link> links);

}  // namespace hoplop::report::layout
