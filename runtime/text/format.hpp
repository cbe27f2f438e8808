#pragma once

#include <span>
#include <string>
#include <string_view>

#include "runtime/value/value.hpp"

namespace hoplop {

// Fills in a pattern in the style of Java's String.format: `%[position$][flags][width][.precision]conversion`.
std::string format_values(std::string_view pattern, std::span<const Value> values);

}  // namespace hoplop
