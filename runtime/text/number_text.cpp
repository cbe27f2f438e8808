#include "runtime/text/number_text.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace hoplop {
namespace {

char* write_word(char* out, std::string_view word) { return std::copy(word.begin(), word.end(), out); }

// Respells C's 1e+07 and 2.5e-04 as 1.0E7 and 2.5E-4.
char* write_scientific(char* out, double magnitude) {
  char* const end = std::to_chars(out, out + max_double_chars - 1, magnitude, std::chars_format::scientific).ptr;
  char* mark = end[-4] == 'e' ? end - 4 : end - 5;
  int exponent = 0;
  std::from_chars(mark + (mark[1] == '+' ? 2 : 1), end, exponent);
  if (mark == out + 1) mark = write_word(mark, ".0");
  *mark++ = 'E';
  return std::to_chars(mark, mark + 4, exponent).ptr;
}

}  // namespace

char* write_double(char* out, double x) {
  if (std::isnan(x)) return write_word(out, "NaN");
  if (std::signbit(x)) *out++ = '-';
  const double magnitude = std::abs(x);
  if (magnitude < 1e7) {
    const auto whole = static_cast<std::uint32_t>(magnitude);
    if (whole == magnitude) return write_word(std::to_chars(out, out + 7, whole).ptr, ".0");
    if (magnitude >= 1e-3)
      return std::to_chars(out, out + max_double_chars - 1, magnitude, std::chars_format::fixed).ptr;
  }
  return std::isinf(x) ? write_word(out, "Infinity") : write_scientific(out, magnitude);
}

std::string to_text(double x) {
  char characters[max_double_chars];
  return {characters, write_double(characters, x)};
}

std::string to_text(const Value& scalar) {
  if (scalar.is_string()) return scalar.text();
  if (scalar.kind() == Kind::Bool) return scalar.truth() ? "TRUE" : "FALSE";
  return scalar.kind() == Kind::Int ? std::to_string(scalar.integer()) : to_text(scalar.real());
}

std::optional<double> parse_double(std::string_view text) {
  const auto is_blank = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);  // fast_float refuses the plus.
  double x = 0;
  const auto [end, fault] = fast_float::from_chars(text.data(), text.data() + text.size(), x);
  if (fault == std::errc::invalid_argument || end != text.data() + text.size()) return std::nullopt;
  return x;
}

}  // namespace hoplop
