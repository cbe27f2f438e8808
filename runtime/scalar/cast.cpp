#include "runtime/scalar/cast.hpp"

#include "runtime/base/error.hpp"
#include "runtime/text/number_text.hpp"

namespace hoplop {
namespace {

double number_in(const Value& scalar) {
  if (scalar.is_number()) return scalar.number();
  if (const auto number = parse_double(scalar.text())) return *number;
  throw Error("the string \"{:.200}\" is not a number", scalar.text());
}

}  // namespace

Value cast_scalar(const Value& scalar, Kind to) {
  if (scalar.kind() == to) return scalar;
  if (to == Kind::Int) return truncate_to_integer(number_in(scalar));
  if (to == Kind::Double) return number_in(scalar);
  if (to == Kind::String) return to_text(scalar);
  return scalar.is_string() ? scalar.text() == "TRUE" || scalar.text() == "true" : scalar.number() != 0;
}

}  // namespace hoplop
