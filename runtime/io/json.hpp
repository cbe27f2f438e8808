#pragma once

#include <string>
#include <string_view>

#include "runtime/value/value.hpp"

namespace hoplop::io {

// Parses the lenient JSON of .mtd files and transform specs: simple words need no quotation marks, single ones
// work, and a comma may end a list. An object becomes a named List, an array an unnamed one, and null no value.
Value parse_json(std::string_view text);

// As a JSON string, with its quotation marks.
std::string json_string(std::string_view text);

}  // namespace hoplop::io
