#include "runtime/io/json.hpp"

#include <nlohmann/json.hpp>

#include "runtime/base/error.hpp"
#include "runtime/io/ascii.hpp"
#include "runtime/value/list.hpp"

namespace hoplop::io {
namespace {

using Json = nlohmann::json;

constexpr int deepest_nesting = 64;
constexpr std::string_view punctuation = "{}[],:";

// Appends the string that opens at `at` in double quotation marks, and returns its end.
std::size_t copy_string(std::string_view text, std::size_t at, std::string& strict) {
  const char mark = text[at++];
  strict += '"';
  for (; at < text.size() && text[at] != mark; ++at) {
    if (text[at] == '\\' && at + 1 < text.size()) {
      if (text[++at] != '\'') strict += '\\';
      strict += text[at];
    } else if (text[at] == '"' || text[at] == '\t') {
      strict += text[at] == '"' ? "\\\"" : "\\t";
    } else {
      strict += text[at];
    }
  }
  if (at < text.size()) strict += '"';
  return at + 1;
}

// Appends the word that starts at `at`, as a string unless it is a value that JSON knows, and returns its end.
std::size_t copy_word(std::string_view text, std::size_t at, std::string& strict) {
  const std::size_t end = std::min(text.find_first_of("{}[],:\"\n\r", at), text.size());
  const std::string_view word = trimmed(text.substr(at, end - at));
  const bool is_key = end < text.size() && text[end] == ':';
  if (!is_key && (equals_ignoring_case(word, "true") || equals_ignoring_case(word, "false"))) {
    std::ranges::transform(word, std::back_inserter(strict), to_lower);
  } else {
    strict += !is_key && Json::accept(word) ? std::string(word) : json_string(word);
  }
  return at + word.size();
}

std::string strict_json(std::string_view text) {
  std::string strict;
  int depth = 0;
  for (std::size_t at = 0; at < text.size();) {
    const char c = text[at];
    if (c == '"' || c == '\'') {
      at = copy_string(text, at, strict);
    } else if (is_white(c) || punctuation.find(c) != std::string_view::npos) {
      if ((c == '{' || c == '[') && ++depth > deepest_nesting)
        throw Error("brackets are nested more than {} deep", deepest_nesting);
      if (c == '}' || c == ']') {
        --depth;
        const std::size_t last = strict.find_last_not_of(" \t\r\n");
        if (last != std::string::npos && strict[last] == ',') strict[last] = ' ';
      }
      strict += text[at++];
    } else {
      at = copy_word(text, at, strict);
    }
  }
  return strict;
}

Value to_value(const Json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_unsigned() && json.get<std::uint64_t>() > INT64_MAX) return json.get<double>();
  if (json.is_number_integer()) return json.get<std::int64_t>();
  if (json.is_number()) return json.get<double>();
  if (json.is_string()) return json.get<std::string>();
  if (json.is_null()) return {};
  List list;
  for (auto entry = json.begin(); entry != json.end(); ++entry) {
    if (json.is_object()) list.names.push_back(entry.key());
    list.entries.push_back(to_value(*entry));
  }
  return list;
}

}  // namespace

Value parse_json(std::string_view text) {
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  try {
    return to_value(Json::parse(strict_json(text)));
  } catch (const Json::exception& fault) {
    const std::string_view message = fault.what();
    throw Error("{}", message.substr(message.find("] ") + 2, 300));  // After the library's own error code.
  }
}

std::string json_string(std::string_view text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace hoplop::io
