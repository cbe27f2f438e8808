#pragma once

#include "runtime/base/function_ref.hpp"

namespace hoplop {

// Runs the work, writes to stderr what it throws, and gives the exit status for that.
int status_of(FunctionRef<void()> work);

}  // namespace hoplop
