#pragma once

#include "interpreter/compile/program.hpp"

namespace hoplop {

// Runs the script, which may be empty, and then entries from stdin until that ends. Faults are reported as they come.
void run_prompt(const Script& script);

}  // namespace hoplop
