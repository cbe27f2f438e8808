#include "runtime/io/unicode.hpp"

#include <bit>
#include <cstdint>
#include <cstring>

namespace hoplop {
namespace {

constexpr char32_t replacement_character = 0xfffd;

bool is_surrogate(char32_t unit) { return unit >= 0xd800 && unit < 0xe000; }

// The length of the first character, or 0 if it is malformed.
std::size_t decode(std::string_view text, char32_t& character) {
  const auto lead = static_cast<unsigned char>(text[0]);
  character = lead;
  if (lead < 0x80) return 1;
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || length > text.size()) return 0;
  character &= 0x7f >> length;
  for (std::size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xc0) != 0x80) return 0;
    character = character << 6 | (text[i] & 0x3f);
  }
  constexpr char32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  return character >= least[length] && character <= 0x10ffff && !is_surrogate(character) ? length : 0;
}

std::size_t ascii_prefix(std::string_view text) {
  std::size_t at = 0;
  for (std::uint64_t word = 0; at + sizeof word <= text.size(); at += sizeof word) {
    std::memcpy(&word, &text[at], sizeof word);
    if (word & 0x8080'8080'8080'8080) break;
  }
  while (at < text.size() && !(text[at] & 0x80)) ++at;
  return at;
}

}  // namespace

bool is_ascii(std::string_view text) { return ascii_prefix(text) == text.size(); }

std::size_t valid_utf8_prefix(std::string_view text) {
  std::size_t at = 0;
  for (char32_t character = 0; (at += ascii_prefix(text.substr(at))) < text.size();) {
    const std::size_t length = decode(text.substr(at), character);
    if (length == 0) break;
    at += length;
  }
  return at;
}

char32_t take_character(std::string_view& text) {
  char32_t character = 0;
  const std::size_t length = decode(text, character);
  text.remove_prefix(length > 0 ? length : 1);
  return length > 0 ? character : replacement_character;
}

void append_character(std::string& text, char32_t character) {
  const int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
  constexpr unsigned lead[] = {0, 0xc0, 0xe0, 0xf0};
  text += static_cast<char>(lead[more] | character >> 6 * more);
  for (int i = more - 1; i >= 0; --i) text += static_cast<char>(0x80 | (character >> 6 * i & 0x3f));
}

std::u16string to_utf16(std::string_view text) {
  std::u16string units;
  while (!text.empty()) {
    const char32_t character = take_character(text);
    if (character >= 0x10000) units += static_cast<char16_t>(0xd800 + ((character - 0x10000) >> 10));
    units += static_cast<char16_t>(character >= 0x10000 ? 0xdc00 + (character & 0x3ff) : character);
  }
  return units;
}

std::string to_utf8(std::u16string_view units) {
  std::string text;
  for (std::size_t i = 0; i < units.size(); ++i) {
    char32_t character = units[i];
    if (character >> 10 == 0xd800 >> 10 && i + 1 < units.size() && units[i + 1] >> 10 == 0xdc00 >> 10)
      character = 0x10000 + ((character & 0x3ff) << 10 | (units[++i] & 0x3ff));
    append_character(text, is_surrogate(character) ? replacement_character : character);
  }
  return text;
}

}  // namespace hoplop
