#include "runtime/strip/shapes.hpp"

#include <algorithm>
#include <array>

namespace hoplop::strip {
namespace {

class Inference {
 public:
  Inference(const Program& program, std::span<const Value> inputs) : program_(program), inputs_(inputs) {
    shapes_.reserve(program.values());
    for (const Value& input : inputs) shapes_.push_back(Shape::of(input));
  }

  std::optional<Shapes> run() {
    for (const Step& step : program_.steps) {
      const std::optional<Shape> shape = shape_of(step);
      if (!shape || shape->is_number) return std::nullopt;
      shapes_.push_back(*shape);
    }
    const Index rows = shapes_[program_.sinks[0].source].rows;
    const auto aligned = [&](const Shape& shape) { return !shape.is_number && shape.rows == rows; };
    const auto sink_fits = [&](const Sink& sink) {
      return aligned(shapes_[sink.source]) && (sink.is != Sink::Is::CrossProduct || aligned(shapes_[sink.other]));
    };
    if (!std::all_of(shapes_.begin() + program_.inputs, shapes_.end(), aligned) ||
        !std::all_of(program_.sinks.begin(), program_.sinks.end(), sink_fits))
      return std::nullopt;
    return Shapes{rows, std::move(shapes_)};
  }

 private:
  std::optional<Shape> shape_of(const Step& step) const {
    if (step.is == Step::Is::Cell) return cell_shape(step);
    const Shape x = shapes_[step.operands.front()], y = shapes_[step.operands.back()];
    if (x.is_number) return std::nullopt;
    switch (step.is) {
      case Step::Is::RowAggregate:
        return Shape{x.rows, 1};
      case Step::Is::Window:
        return window_shape(step, x);
      case Step::Is::Bind:
        return bound_shape(step);
      case Step::Is::Outer:
        if (y.is_number || x.cols != 1 || y.rows != 1) return std::nullopt;
        return Shape{x.rows, y.cols};
      default:
        if (y.is_number || x.cols != (step.transposed ? y.cols : y.rows)) return std::nullopt;
        return Shape{x.rows, step.transposed ? y.rows : y.cols};
    }
  }

  std::optional<Shape> cell_shape(const Step& step) const {
    std::array<Shape, 3> operands;
    for (std::size_t i = 0; i < step.operands.size(); ++i) {
      const int value = step.operands[i];
      operands[i] = shapes_[value];
      if (operands[i].is_number && !inputs_[value].is_number()) return std::nullopt;
    }
    return broadcast_shape(step.cell, {operands.data(), step.operands.size()});
  }

  std::optional<Shape> window_shape(const Step& step, const Shape& x) const {
    const std::vector<int>& in = step.operands;
    const std::optional<Extent> rows = window_extent(inputs_[in[1]], inputs_[in[2]], x.rows);
    const std::optional<Extent> cols = window_extent(inputs_[in[3]], inputs_[in[4]], x.cols);
    if (!rows || !cols) return std::nullopt;
    return Shape{rows->size(), cols->size()};
  }

  std::optional<Shape> bound_shape(const Step& step) const {
    Shape result{shapes_[step.operands[0]].rows, 0};
    for (const int value : step.operands) {
      if (shapes_[value].is_number || shapes_[value].rows != result.rows) return std::nullopt;
      result.cols += shapes_[value].cols;
    }
    return result;
  }

  const Program& program_;
  std::span<const Value> inputs_;
  std::vector<Shape> shapes_;
};

}  // namespace

std::optional<Shapes> infer_shapes(const Program& program, std::span<const Value> inputs) {
  return Inference(program, inputs).run();
}

std::optional<Extent> window_extent(const Value& from, const Value& to, Index size) {
  if (from.is_none() && to.is_none()) return Extent{0, size};
  if (!from.is_number() || !(to.is_none() || to.is_number())) return std::nullopt;
  const Index first = truncate_to_integer(from.number());
  const Index last = to.is_none() ? first : truncate_to_integer(to.number());
  if (first < 1 || last < first || last > size) return std::nullopt;
  return Extent{first - 1, last};
}

}  // namespace hoplop::strip
