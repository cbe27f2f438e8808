#include "runtime/io/numbers.hpp"

#include <fast_float/fast_float.h>

#include <charconv>

#include "runtime/io/lines.hpp"
#include "runtime/text/number_text.hpp"

namespace hoplop {

std::optional<double> parse_number(std::string_view field) {
  return field == "NA" ? not_a_number : parse_double(field);
}

std::optional<std::int64_t> parse_integer(std::string_view field) {
  if (field.starts_with('+') && !field.starts_with("+-")) field.remove_prefix(1);
  std::int64_t x = 0;
  const auto [end, fault] = std::from_chars(field.data(), field.data() + field.size(), x);
  if (fault != std::errc() || end != field.data() + field.size()) return std::nullopt;
  return x;
}

std::string not_a_number_message(std::string_view field) { return in_quotes(field) + " is not a number"; }

// A number that outruns the padding is cut short, so the caller finds no separator after it and takes the slow way.
const char* detail::scan_long_number(const char* at, double& x) {
  return fast_float::from_chars(at, at + io::LoadedText::padding - 1, x).ptr;
}

}  // namespace hoplop
