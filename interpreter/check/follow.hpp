#pragma once

#include "interpreter/check/findings.hpp"
#include "interpreter/compile/program.hpp"

namespace hoplop::check {

// Follows the script with shapes and scalars in the place of data. False if it is too long to follow to its end.
// Throws a RunError for a fault that every run would meet.
bool follow_program(Program& program, Findings& findings);

}  // namespace hoplop::check
