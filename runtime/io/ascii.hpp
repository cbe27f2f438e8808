#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

// Small helpers for the words and fields of data files.
namespace hoplop {

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool is_line_end(char c) { return c == '\n' || c == '\r'; }
constexpr bool is_white(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr bool is_decimal_digit(char c) { return c >= '0' && c <= '9'; }
constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c; }

constexpr bool equals_ignoring_case(std::string_view a, std::string_view b) {
  return a.size() == b.size() &&
         std::equal(a.begin(), a.end(), b.begin(), [](char x, char y) { return to_lower(x) == to_lower(y); });
}

constexpr std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_white(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_white(text.back())) text.remove_suffix(1);
  return text;
}

// The runs of characters between white space.
std::vector<std::string_view> words_of(std::string_view text);
// The texts between the separators, empty ones too.
std::vector<std::string_view> split_at(std::string_view text, std::string_view separator);

// Data for a message: in quotation marks, shortened, with control characters escaped.
std::string in_quotes(std::string_view text);

}  // namespace hoplop
