#pragma once

#include "interpreter/program/function.hpp"

namespace hoplop::check {

// Whether a call of this function may write a file, in its own code or in any that it calls.
bool reaches_write(const Function& start);

}  // namespace hoplop::check
