#include "interpreter/cli/arguments.hpp"

#include <charconv>

#include "interpreter/syntax/lexer.hpp"
#include "runtime/text/number_text.hpp"

namespace hoplop {
namespace {

// Other spellings that `parse_double` knows, such as "inf" and "nan", are words here.
bool is_spelt_as_number(std::string_view word) {
  if (word.starts_with('+') || word.starts_with('-')) word.remove_prefix(1);
  return word == "NaN" || word == "Infinity" || word.find_first_not_of("0123456789.eE+-") == std::string_view::npos;
}

Value argument_value(std::string_view word) {
  if (word == "TRUE" || word == "FALSE") return word == "TRUE";
  if (const auto number = parse_double(word); number && is_spelt_as_number(word)) {
    std::int64_t integer = 0;
    const auto [end, fault] = std::from_chars(word.begin() + (word[0] == '+' ? 1 : 0), word.end(), integer);
    return end == word.end() && fault == std::errc() ? Value(integer) : Value(*number);
  }
  if (word.size() >= 2 && word.front() == word.back() && (word[0] == '"' || word[0] == '\''))
    word = word.substr(1, word.size() - 2);
  return decode_escapes(word);
}

}  // namespace

ScriptArguments positional_arguments(std::span<const std::string> words) {
  ScriptArguments arguments;
  for (std::size_t i = 0; i < words.size(); ++i)
    if (!words[i].empty()) arguments[std::to_string(i + 1)] = argument_value(words[i]);
  return arguments;
}

ScriptArguments named_arguments(std::span<const std::string> words) {
  ScriptArguments arguments;
  for (const std::string& word : words) {
    const std::string name = word.substr(0, word.find('='));
    if (name == word || !is_identifier(name))
      throw Error("-nvargs takes words like name=value, and '{}' is neither that nor an option", word);
    arguments[name] = argument_value(std::string_view(word).substr(name.size() + 1));
  }
  return arguments;
}

}  // namespace hoplop
