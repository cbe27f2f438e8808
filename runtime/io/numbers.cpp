#include "runtime/io/numbers.hpp"

#include <fast_float/fast_float.h>

#include <charconv>

#include "runtime/matrix/range.hpp"

namespace hoplop {
namespace {

// Neither library takes a plus sign.
std::string_view without_plus(std::string_view field) {
  return field.size() > 1 && field[0] == '+' && field[1] != '-' ? field.substr(1) : field;
}

}  // namespace

std::optional<double> parse_number(std::string_view field) {
  if (field == "NA") return not_a_number;
  field = without_plus(field);
  double x = 0;
  const auto [end, error] = fast_float::from_chars(field.data(), field.data() + field.size(), x);
  if (error == std::errc::invalid_argument || end != field.data() + field.size()) return std::nullopt;
  return x;
}

std::optional<std::int64_t> parse_integer(std::string_view field) {
  field = without_plus(field);
  std::int64_t x = 0;
  const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), x);
  if (error != std::errc() || end != field.data() + field.size()) return std::nullopt;
  return x;
}

}  // namespace hoplop
