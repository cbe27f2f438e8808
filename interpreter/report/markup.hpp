#pragma once

#include <string>
#include <string_view>

namespace hoplop::report {

// For the content of an HTML or SVG element, or a quoted attribute.
std::string escaped(std::string_view text);

// "1,500,000"
std::string with_commas(long long count);
// "1.25 s", "12.5 ms"
std::string describe_seconds(double seconds);

}  // namespace hoplop::report
