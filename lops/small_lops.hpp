#pragma once

#include "lops/lop.hpp"

namespace hoplop::lops {

// Far below what threads, ranks or views are worth.
constexpr Index few_cells = 2048;

inline bool has_few_cells(const Value& x) {
  return x.is_matrix() && x.matrix().is_dense() && x.matrix().size() <= few_cells;
}

// On a few dense cells, passing arguments costs more than the work. So the commonest operators are given their
// operands where they lie. False, with nothing changed, for any other case.
bool run_on_few_cells(const Lop& lop, const Registers& registers);

}  // namespace hoplop::lops
