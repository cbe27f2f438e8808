#pragma once

#include "runtime/cell/broadcast.hpp"
#include "runtime/strip/program.hpp"

namespace hoplop::strip {

struct Shapes {
  Index rows = 0;             // Of every step and sink.
  std::vector<Shape> values;  // Of each input and step.
};

// Nothing if the inputs do not suit the program.
std::optional<Shapes> infer_shapes(const Program& program, std::span<const Value> inputs);

// The positions that two bounds of a Window step pick from `size`; nothing if they are out of range.
std::optional<Extent> window_extent(const Value& from, const Value& to, Index size);

}  // namespace hoplop::strip
