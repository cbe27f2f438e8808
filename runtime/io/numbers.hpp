#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace hoplop {

// A whole field of a data file as a number: a decimal, or inf, infinity, nan or NA, as other programs spell them.
std::optional<double> parse_number(std::string_view field);
std::optional<std::int64_t> parse_integer(std::string_view field);

}  // namespace hoplop
