#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hoplop {

// A whole field of a data file as a number: what parse_double takes, and R's NA.
std::optional<double> parse_number(std::string_view field);
std::optional<std::int64_t> parse_integer(std::string_view field);
// For messages about a field that parse_number refused.
std::string not_a_number_message(std::string_view field);

namespace detail {

const char* scan_long_number(const char* at, double& x);

// Whether twelve digits follow, roughly: a wrong answer only costs time.
inline bool looks_like_many_digits(const char* at) {
  std::uint64_t front = 0;
  std::uint64_t back = 0;
  __builtin_memcpy(&front, at, sizeof front);
  __builtin_memcpy(&back, at + 4, sizeof back);
  return (front & back & 0xf0f0'f0f0'f0f0'f0f0) == 0x3030'3030'3030'3030;
}

}  // namespace detail

// The quick way through a file: reads the number that starts at `at` and returns its end, or null if there is
// none that it knows. The text must be followed by LoadedText's padding.
inline const char* scan_number(const char* at, double& x) {
  constexpr int most_exact_digits = 15;
  static constexpr double powers_of_ten[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                             1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  const bool negative = *at == '-';  // Signs come at random, so nothing branches on them.
  const char* const first = at + negative;
  const char* next = first;
  std::uint64_t digits = 0;
  const auto take_digits = [&] {
    for (unsigned digit = 0; (digit = static_cast<unsigned char>(*next) - unsigned{'0'}) < 10; ++next)
      digits = digits * 10 + digit;
  };
  take_digits();
  if (next == first) return nullptr;
  const char* fraction = next;
  bool is_long = false;
  if (*next == '.') {
    fraction = ++next;
    is_long = detail::looks_like_many_digits(next);
    if (!is_long) take_digits();
  }
  if (is_long || next - first > most_exact_digits || (*next | 0x20) == 'e') {
    next = detail::scan_long_number(first, x);
  } else {
    // Both operands are exact, so the quotient is correctly rounded.
    x = static_cast<double>(static_cast<std::int64_t>(digits)) / powers_of_ten[next - fraction];
  }
  x = std::bit_cast<double>(std::bit_cast<std::uint64_t>(x) | std::uint64_t{negative} << 63);
  return next;
}

}  // namespace hoplop
