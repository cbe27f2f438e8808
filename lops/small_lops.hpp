#pragma once

#include "lops/lop.hpp"

namespace hoplop::lops {

// On a few dense cells, passing arguments costs more than the work. So the commonest operators are given their
// operands where they lie. False, with nothing changed, for any other case and for those that are errors.
bool run_on_few_cells(const Lop& lop, const Registers& registers);

}  // namespace hoplop::lops
