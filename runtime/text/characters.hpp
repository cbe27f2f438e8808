#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace hoplop {

// Of a byte of UTF-8.
inline bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }

// Without the control characters, which could upset a terminal.
inline std::string printable(std::string_view text, std::string_view kept = "\t") {
  std::string result(text);
  std::ranges::replace_if(
      result,
      [&](char c) {
        return (static_cast<unsigned char>(c) < ' ' || c == 0x7F) && kept.find(c) == std::string_view::npos;
      },
      '?');
  return result;
}

inline std::string printable_lines(std::string_view text) { return printable(text, "\t\n"); }

}  // namespace hoplop
