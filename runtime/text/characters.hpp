#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace hoplop {

// Of a byte of UTF-8.
inline bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }

// Without the control characters, which could upset a terminal.
inline std::string printable(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(
      result, [](unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7F; }, '?');
  return result;
}

}  // namespace hoplop
