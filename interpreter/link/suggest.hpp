#pragma once

#include <span>
#include <string>
#include <string_view>

namespace hoplop {

// "; did you mean 'total'?" for the known name nearest to a misspelt one, or nothing if none is near.
std::string suggest(std::string_view misspelt, std::span<const std::string_view> known);

}  // namespace hoplop
