#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "interpreter/syntax/source_map.hpp"
#include "runtime/value/value.hpp"

namespace hoplop {

struct Token {
  // Fixed stands for punctuation and reserved words, which `text` tells apart.
  enum class Is : std::uint8_t { End, Fixed, Name, Integer, Double, String, Argument };

  Is is = Is::End;
  // On a `[` whose partner is followed by `=` or `<-`: it opens a list of targets, and is no index of what precedes.
  bool assigned_to = false;
  Location where = Location::Unknown;
  std::string_view text;

  bool operator==(std::string_view fixed) const { return is == Is::Fixed && text == fixed; }
};

// A syntax error that more text could mend.
struct UnfinishedText : Error {
  using Error::Error;
};

// The last token is an End.
std::vector<Token> tokenize(const SourceFile& file);

// Replaces the escapes in the inside of a string. `\\` and unknown ones stay as they are.
std::string decode_escapes(std::string_view text);

bool is_identifier(std::string_view text);

// What the name of a value type converts to; Kind::None for `unknown`, and nothing for any other word.
std::optional<Kind> value_type_named(std::string_view word);

}  // namespace hoplop
