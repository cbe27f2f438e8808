#pragma once

#include "interpreter/compile/program.hpp"

namespace hoplop::check {

// What -check does with a compiled script: follows it with shapes and scalars in the place of data, and prints what
// it finds. Throws a RunError for a fault that every run would meet. One in code that may never run is a warning.
void check_program(Program& program);

}  // namespace hoplop::check
