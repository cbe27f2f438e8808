// The methods that a lambda may call.
#include <re2/re2.h>

#include <algorithm>
#include <clocale>
#include <cwctype>
#include <memory>

#include "runtime/base/error.hpp"
#include "runtime/frame/lambda.hpp"
#include "runtime/frame/text_functions.hpp"
#include "runtime/frame/transform_meta.hpp"
#include "runtime/io/ascii.hpp"
#include "runtime/io/numbers.hpp"
#include "runtime/io/unicode.hpp"
#include "runtime/text/number_text.hpp"

namespace hoplop::java {
namespace {

// RE2 has Java's syntax, but for the names of the POSIX classes.
std::string in_re2_syntax(std::string_view pattern) {
  constexpr std::string_view classes[] = {"Alnum", "Alpha", "ASCII", "Blank", "Cntrl", "Digit", "Graph",
                                          "Lower", "Print", "Punct", "Space", "Upper", "XDigit"};
  std::string result;
  bool in_brackets = false;
  while (!pattern.empty()) {
    const bool is_property = pattern.starts_with("\\p{") || pattern.starts_with("\\P{");
    const std::string_view name = is_property ? pattern.substr(3, pattern.find('}') - 3) : "";
    std::size_t length = pattern[0] == '\\' ? 2 : 1;
    if (std::ranges::count(classes, name) > 0) {
      std::string lower(name);
      std::ranges::transform(lower, lower.begin(), to_lower);
      result += fmt::format("{}[:{}{}:]{}", in_brackets ? "" : "[", pattern[1] == 'P' ? "^" : "", lower,
                            in_brackets ? "" : "]");
      length = name.size() + 4;
    } else {
      if (in_brackets && (pattern[0] == '[' || pattern.starts_with("&&")))
        throw Error("nested character classes are not supported");
      if (pattern[0] == '[' || pattern[0] == ']') in_brackets = pattern[0] == '[';
      result += pattern.substr(0, length);
    }
    pattern.remove_prefix(std::min(length, pattern.size()));
  }
  return result;
}

std::shared_ptr<const RE2> compile(const std::string& pattern) {
  auto compiled = std::make_shared<const RE2>(in_re2_syntax(pattern), RE2::Quiet);
  if (!compiled->ok())
    throw Error("the regular expression {} is not supported: {}", in_quotes(pattern), compiled->error());
  return compiled;
}

// Calls `visit(groups)` for each match as Java finds them, until it returns false.
template <class Visit>
void for_each_match(const std::string& text, const RE2& pattern, int group_count, const Visit& visit) {
  re2::StringPiece groups[10];
  for (std::size_t at = 0;
       at <= text.size() && pattern.Match(text, at, text.size(), RE2::UNANCHORED, groups, group_count);) {
    if (!visit(groups)) return;
    at = groups[0].end() - text.data();
    if (groups[0].empty())
      for (++at; at < text.size() && (text[at] & 0xc0) == 0x80;) ++at;
  }
}

std::string replace_matches(Arguments in, const RE2& pattern, bool all) {
  const std::string& text = as_text(in[0]);
  const std::string& replacement = as_text(in[2]);
  const int group_count =
      replacement.find('$') == replacement.npos ? 1 : std::min(pattern.NumberOfCapturingGroups() + 1, 10);
  std::string result;
  const char* copied = text.data();
  for_each_match(text, pattern, group_count, [&](const re2::StringPiece* groups) {
    result.append(std::exchange(copied, groups[0].end()), groups[0].begin());
    for (std::size_t i = 0; i < replacement.size(); ++i) {
      if (replacement[i] != '$') {
        result += replacement[i += replacement[i] == '\\' && i + 1 < replacement.size()];
        continue;
      }
      const int group = replacement[++i] - '0';
      if (group < 0 || group >= group_count)
        throw Error("the replacement {} names a group that does not exist", in_quotes(replacement));
      result.append(groups[group].begin(), groups[group].end());
    }
    return all;
  });
  return result.append(copied, text.data() + text.size());
}

// As in Java, empty parts at the end are dropped.
Value split(Arguments in, const RE2& pattern) {
  const std::string& text = as_text(in[0]);
  Array parts;
  const char* start = text.data();
  for_each_match(text, pattern, 1, [&](const re2::StringPiece* groups) {
    if (groups[0].end() != text.data())
      parts.items.emplace_back(std::string(std::exchange(start, groups[0].end()), groups[0].begin()));
    return true;
  });
  parts.items.emplace_back(std::string(start, text.data() + text.size()));
  while (!text.empty() && !parts.items.empty() && as_text(parts.items.back()).empty()) parts.items.pop_back();
  return parts;
}

std::string with_case(std::string_view text, bool upper) {
  std::string result;
  if (is_ascii(text)) {
    for (const char c : text)
      result += upper ? static_cast<char>(c >= 'a' && c <= 'z' ? c - ('a' - 'A') : c) : to_lower(c);
    return result;
  }
  static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (!unicode) throw Error("changing the case of {} needs the locale C.UTF-8", in_quotes(text));
  while (!text.empty()) append_character(result, (upper ? towupper_l : towlower_l)(take_character(text), unicode));
  return result;
}

Value substring(const std::string& text, std::int64_t begin, std::optional<std::int64_t> end) {
  const std::u16string units = to_utf16(text);
  const std::int64_t stop = end.value_or(std::ssize(units));
  if (begin < 0 || begin > stop || stop > std::ssize(units))
    throw Error("{} has no characters from {} to {}", in_quotes(text), begin, stop);
  return to_utf8(std::u16string_view(units).substr(begin, stop - begin));
}

Value replace_literally(Arguments in) {
  const std::string& text = as_text(in[0]);
  if (as_text(in[1]).empty()) throw Error("replace needs something to look for");
  std::string result;
  for (const std::string_view part : split_at(text, as_text(in[1])))
    result.append(part.data() == text.data() ? "" : as_text(in[2])).append(part);
  return result;
}

Value index_of(Arguments in) {
  const std::size_t at = as_text(in[0]).find(as_text(in[1]));
  return at == std::string::npos ? -1 : static_cast<std::int64_t>(utf16_length(as_text(in[0]).substr(0, at)));
}

Value to_integer(Arguments in) {
  if (const auto integer = parse_integer(to_string(in[0]))) return *integer;
  throw Error("{} is not an integer", in_quotes(to_string(in[0])));
}

Value to_double(Arguments in) {
  if (const auto real = parse_double(to_string(in[0]))) return *real;
  throw Error("{}", not_a_number_message(to_string(in[0])));
}

Value code_at(Arguments in) {
  const std::u16string units = to_utf16(as_text(in[0]));
  const std::int64_t position = as_integer(in[1]);
  return std::int64_t{position >= 1 && position <= std::ssize(units) ? units[position - 1] : 0};
}

Value split_recode_entry(Arguments in) {
  const std::string& entry = as_text(in[0]);
  const std::size_t mark = entry.rfind(kernels::meta_separator);
  if (mark == entry.npos) throw Error("{} is not of the form TEXT·CODE", in_quotes(entry));
  return Array{{entry.substr(0, mark), entry.substr(mark + kernels::meta_separator.size())}};
}

struct Method {
  std::string_view name;
  std::size_t arguments;  // With the string itself.
  Value (*plain)(Arguments) = nullptr;
  Value (*with_pattern)(Arguments, const RE2&) = nullptr;
};

constexpr Method methods[] = {
    {"length", 1, [](Arguments in) { return Value(static_cast<std::int64_t>(utf16_length(as_text(in[0])))); }},
    {"isEmpty", 1, [](Arguments in) { return Value(as_text(in[0]).empty()); }},
    {"toLowerCase", 1, [](Arguments in) { return Value(with_case(as_text(in[0]), false)); }},
    {"toUpperCase", 1, [](Arguments in) { return Value(with_case(as_text(in[0]), true)); }},
    {"trim", 1, [](Arguments in) { return Value(std::string(trimmed(as_text(in[0])))); }},
    {"toString", 1, [](Arguments in) { return Value(to_string(in[0])); }},
    {"equals", 2,
     [](Arguments in) { return Value(in[0].index() == in[1].index() && to_string(in[0]) == to_string(in[1])); }},
    {"equalsIgnoreCase", 2,
     [](Arguments in) { return Value(with_case(as_text(in[0]), false) == with_case(as_text(in[1]), false)); }},
    {"contains", 2, [](Arguments in) { return Value(as_text(in[0]).find(as_text(in[1])) != std::string::npos); }},
    {"startsWith", 2, [](Arguments in) { return Value(as_text(in[0]).starts_with(as_text(in[1]))); }},
    {"endsWith", 2, [](Arguments in) { return Value(as_text(in[0]).ends_with(as_text(in[1]))); }},
    {"indexOf", 2, index_of},
    {"concat", 2, [](Arguments in) { return Value(as_text(in[0]) + as_text(in[1])); }},
    {"substring", 2, [](Arguments in) { return substring(as_text(in[0]), as_integer(in[1]), std::nullopt); }},
    {"substring", 3, [](Arguments in) { return substring(as_text(in[0]), as_integer(in[1]), as_integer(in[2])); }},
    {"replace", 3, replace_literally},
    {"replaceAll", 3, nullptr,
     [](Arguments in, const RE2& pattern) { return Value(replace_matches(in, pattern, true)); }},
    {"replaceFirst", 3, nullptr,
     [](Arguments in, const RE2& pattern) { return Value(replace_matches(in, pattern, false)); }},
    {"matches", 2, nullptr,
     [](Arguments in, const RE2& pattern) { return Value(RE2::FullMatch(as_text(in[0]), pattern)); }},
    {"split", 2, nullptr, split},
    {"String.valueOf", 1, [](Arguments in) { return Value(to_string(in[0])); }},
    {"Integer.valueOf", 1, to_integer},
    {"Integer.parseInt", 1, to_integer},
    {"Long.parseLong", 1, to_integer},
    {"Double.valueOf", 1, to_double},
    {"Double.parseDouble", 1, to_double},
    {"PorterStemmer.stem", 1, [](Arguments in) { return Value(kernels::porter_stem(as_text(in[0]))); }},
    {"UtilFunctions.getAsciiAtIdx", 2, code_at},
    {"UtilFunctions.splitRecodeEntry", 1, split_recode_entry},
    {"UtilFunctions.jaccardSim", 2,
     [](Arguments in) { return Value(kernels::jaccard_similarity(as_text(in[0]), as_text(in[1]))); }},
    {"UtilFunctions.getWordErrorRate", 2,
     [](Arguments in) { return Value(kernels::word_error_rate(as_text(in[0]), as_text(in[1]))); }},
};

}  // namespace

Function find_method(std::string_view name, std::size_t arguments, const std::optional<std::string>& literal) {
  const auto* method = std::ranges::find_if(
      methods, [&](const Method& known) { return known.name == name && known.arguments == arguments; });
  if (method == std::end(methods)) throw Error("the method {} is not supported, or not with these arguments", name);
  if (method->plain) return method->plain;
  return [method, compiled = literal ? compile(*literal) : nullptr](Arguments in) {
    return compiled ? method->with_pattern(in, *compiled) : method->with_pattern(in, *compile(as_text(in[1])));
  };
}

}  // namespace hoplop::java
