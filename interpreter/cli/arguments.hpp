#pragma once

#include <span>
#include <string>

#include "interpreter/compile/lowering.hpp"

namespace hoplop {

// The values after -args, which set $1, $2 and so on.
ScriptArguments positional_arguments(std::span<const std::string> words);
// The `name=value` words after -nvargs.
ScriptArguments named_arguments(std::span<const std::string> words);

}  // namespace hoplop
