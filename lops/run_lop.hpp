#pragma once

#include "lops/lop.hpp"

namespace hoplop::lops {

// Runs one LOP, in this process or on the ranks.
void run_lop(const Lop& lop, const Registers& registers);

}  // namespace hoplop::lops
