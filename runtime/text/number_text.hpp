#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "runtime/value/value.hpp"

namespace hoplop {

// The room that `write_double` needs.
constexpr int max_double_chars = 32;

// Writes `x` as print does, in the fewest digits that read back (1.0, 0.25, 1.5E-7, NaN), and returns the end.
char* write_double(char* out, double x);

std::string to_text(double x);
// A boolean, an integer, a double or a string, as print writes it.
std::string to_text(const Value& scalar);

// A decimal number, NaN or Infinity, with an optional sign and blanks around it. Empty for any other text.
std::optional<double> parse_double(std::string_view text);

}  // namespace hoplop
