#pragma once

#include "runtime/strip/shapes.hpp"

namespace hoplop::strip {

// The outer template: evaluates a program of cell steps and products only where a sparse input is not zero.
// Gives nothing unless the ranges of the inputs prove that everywhere else a stored result is zero, and an aggregated
// one is constant.
std::optional<std::vector<Result>> run_on_nonzeros(const Program& program, const Shapes& shapes,
                                                   std::span<const Value> inputs);

}  // namespace hoplop::strip
