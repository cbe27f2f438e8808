#include "runtime/text/format.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "runtime/base/error.hpp"
#include "runtime/text/characters.hpp"
#include "runtime/text/decimal.hpp"
#include "runtime/text/number_text.hpp"

namespace hoplop {
namespace {

constexpr int widest_field = 1'000'000;

struct Field {
  std::string_view spelling;
  int position = 0;  // From 1; 0 for the next value.
  std::string_view flags;
  int width = 0;
  std::optional<int> precision;
  char conversion = 0;  // In lower case.
  bool upper = false;

  bool has(char flag) const { return flags.find(flag) != std::string_view::npos; }
};

std::string_view take_any_of(std::string_view& text, std::string_view characters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

int take_number(std::string_view& text) {
  int number = 0;
  for (const char digit : take_any_of(text, "0123456789"))
    if ((number = number * 10 + (digit - '0')) > widest_field)
      throw Error("a number in the format of print is above {}", widest_field);
  return number;
}

// `text` starts at the percent sign.
Field take_field(std::string_view& text) {
  const std::string_view start = text;
  text.remove_prefix(1);
  Field field;
  std::string_view ahead = text;
  if (const int position = take_number(ahead); position > 0 && ahead.starts_with('$')) {
    field.position = position;
    text = ahead.substr(1);
  }
  field.flags = take_any_of(text, "-0+,( #<");
  field.width = take_number(text);
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    field.precision = take_number(text);
  }
  if (text.empty()) throw Error("the format of print ends inside '{}'; write %% for a percent sign", start);
  field.upper = text[0] >= 'A' && text[0] <= 'Z';
  field.conversion = field.upper ? static_cast<char>(text[0] - 'A' + 'a') : text[0];
  text.remove_prefix(1);
  field.spelling = start.substr(0, start.size() - text.size());
  return field;
}

[[noreturn]] void refuse(const Field& field, std::string_view wanted, const Value& value) {
  throw Error("'{}' in the format of print needs {}, but it got {}", field.spelling, wanted, describe(value));
}

std::string cut_to_precision(std::string text, const Field& field) {
  int characters = 0;
  if (field.precision)
    text.erase(
        std::ranges::find_if(text, [&](char c) { return starts_character(c) && characters++ == *field.precision; }),
        text.end());
  return text;
}

// Adds the grouping, the sign and the leading zeros that the flags ask for.
std::string decorate(std::string magnitude, bool negative, const Field& field) {
  const auto whole_digits = static_cast<int>(std::min(magnitude.find_first_not_of("0123456789"), magnitude.size()));
  if (field.has(','))
    for (int cut = whole_digits - 3; cut > 0; cut -= 3) magnitude.insert(cut, 1, ',');
  if (negative && field.has('(')) magnitude += ')';
  const std::string sign = negative ? (field.has('(') ? "(" : "-") : field.has('+') ? "+" : field.has(' ') ? " " : "";
  const int room = field.width - static_cast<int>(sign.size() + magnitude.size());
  const bool pads = field.has('0') && !field.has('-') && whole_digits > 0 && room > 0;
  return sign + std::string(pads ? room : 0, '0') + magnitude;
}

std::string format_integer(const Field& field, const Value& value) {
  const bool whole =
      value.kind() == Kind::Double && value.real() == std::trunc(value.real()) && std::abs(value.real()) < 0x1p63;
  if (value.kind() != Kind::Int && !whole) refuse(field, "a whole number", value);
  const std::int64_t integer = whole ? static_cast<std::int64_t>(value.real()) : value.integer();
  const auto bits = static_cast<std::uint64_t>(integer);
  if (field.conversion == 'd') return decorate(std::to_string(integer < 0 ? -bits : bits), integer < 0, field);
  const bool hex = field.conversion == 'x';
  const std::string prefix = !field.has('#') ? "" : hex ? "0x" : "0";
  const int digits = field.has('0') ? std::max(field.width - static_cast<int>(prefix.size()), 1) : 1;
  return prefix + (hex ? fmt::format("{:0{}x}", bits, digits) : fmt::format("{:0{}o}", bits, digits));
}

std::string format_real(const Field& field, const Value& value) {
  if (value.kind() != Kind::Int && value.kind() != Kind::Double) refuse(field, "a number", value);
  const double x = value.number();
  if (std::isnan(x)) return "NaN";
  if (std::isinf(x)) return decorate("Infinity", x < 0, field);
  const int precision = field.precision.value_or(6);
  Decimal decimal(x);
  std::string magnitude;
  if (field.conversion == 'f') {
    decimal.round_half_up(decimal.exponent() + 1 + precision);
    decimal.append_fixed(magnitude, precision);
  } else {
    const int digits = field.conversion == 'e' ? precision + 1 : std::max(precision, 1);
    decimal.round_half_up(digits);
    if (field.conversion == 'g' && decimal.exponent() >= -4 && decimal.exponent() < digits)
      decimal.append_fixed(magnitude, digits - 1 - decimal.exponent());
    else
      decimal.append_scientific(magnitude, digits - 1);
  }
  return decorate(std::move(magnitude), std::signbit(x), field);
}

std::string format_value(const Field& field, const Value& value) {
  if (!value.is_scalar()) refuse(field, "a scalar", value);
  switch (field.conversion) {
    case 'd':
    case 'x':
    case 'o':
      return format_integer(field, value);
    case 'f':
    case 'e':
    case 'g':
      return format_real(field, value);
    default:
      if (value.kind() == Kind::Bool) return cut_to_precision(value.truth() ? "true" : "false", field);
      if (field.conversion == 'b') refuse(field, "a boolean", value);
      return cut_to_precision(to_text(value), field);
  }
}

void append_aligned(std::string& out, std::string text, const Field& field) {
  if (field.upper)
    for (char& c : text)
      if (c >= 'a' && c <= 'z') c = static_cast<char>(c - 'a' + 'A');
  const auto blanks = std::max<Index>(field.width - std::ranges::count_if(text, starts_character), 0);
  if (field.has('-'))
    out.append(text).append(blanks, ' ');
  else
    out.append(blanks, ' ').append(text);
}

}  // namespace

std::string format_values(std::string_view pattern, std::span<const Value> values) {
  std::string out;
  std::size_t in_turn = 0;
  std::size_t position = 1;
  for (std::size_t percent; (percent = pattern.find('%')) != std::string_view::npos;) {
    out += pattern.substr(0, percent);
    pattern.remove_prefix(percent);
    const Field field = take_field(pattern);
    if (field.conversion == '%' || field.conversion == 'n') {
      append_aligned(out, field.conversion == '%' ? "%" : "\n", field);
      continue;
    }
    if (std::string_view("dxofegsb").find(field.conversion) == std::string_view::npos)
      throw Error("the format of print has the unknown conversion '{}'; write %% for a percent sign", field.spelling);
    if (!field.has('<')) position = field.position > 0 ? field.position : ++in_turn;
    if (position > values.size())
      throw Error("'{}' in the format of print needs value number {}, but the call gives {}", field.spelling, position,
                  values.size());
    append_aligned(out, format_value(field, values[position - 1]), field);
  }
  return out.append(pattern);
}

}  // namespace hoplop
