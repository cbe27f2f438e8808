#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// Texts are UTF-8 here, but Java measures, hashes and stores them as UTF-16.
namespace hoplop {

// The number of leading bytes that are well-formed UTF-8.
std::size_t valid_utf8_prefix(std::string_view text);

// Removes the first character of a text that is not empty. A malformed byte gives U+FFFD.
char32_t take_character(std::string_view& text);
void append_character(std::string& text, char32_t character);

std::u16string to_utf16(std::string_view text);
// A surrogate without its partner gives U+FFFD.
std::string to_utf8(std::u16string_view units);

bool is_ascii(std::string_view text);
inline std::size_t utf16_length(std::string_view text) { return is_ascii(text) ? text.size() : to_utf16(text).size(); }

}  // namespace hoplop
