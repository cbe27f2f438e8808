#pragma once

#include "runtime/strip/shapes.hpp"

namespace hoplop::strip {

// The cell and row templates: evaluates a program on every cell, strip by strip, on all threads.
std::optional<std::vector<Result>> run_on_strips(const Program& program, const Shapes& shapes, std::span<Value> inputs,
                                                 std::span<const Matrix> targets);

}  // namespace hoplop::strip
