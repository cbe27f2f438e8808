// M. F. Porter, "An algorithm for suffix stripping", Program 14(3), 1980, with the two rules that he changed later.
#include <algorithm>
#include <span>

#include "runtime/frame/text_functions.hpp"

namespace hoplop::kernels {
namespace {

struct Rule {
  std::string_view suffix, replacement;
};

// In each step only the first suffix that matches counts.
constexpr Rule plurals[] = {{"sses", "ss"}, {"ies", "i"}, {"ss", "ss"}, {"s", ""}};
constexpr Rule double_suffixes[] = {{"ational", "ate"}, {"tional", "tion"}, {"enci", "ence"},   {"anci", "ance"},
                                    {"izer", "ize"},    {"bli", "ble"},     {"alli", "al"},     {"entli", "ent"},
                                    {"eli", "e"},       {"ousli", "ous"},   {"ization", "ize"}, {"ation", "ate"},
                                    {"ator", "ate"},    {"alism", "al"},    {"iveness", "ive"}, {"fulness", "ful"},
                                    {"ousness", "ous"}, {"aliti", "al"},    {"iviti", "ive"},   {"biliti", "ble"},
                                    {"logi", "log"}};
constexpr Rule endings[] = {{"icate", "ic"}, {"ative", ""}, {"alize", "al"}, {"iciti", "ic"},
                            {"ical", "ic"},  {"ful", ""},   {"ness", ""}};
constexpr Rule last_suffixes[] = {{"al"},  {"ance"},  {"ence"}, {"er"},  {"ic"},  {"able"}, {"ible"},
                                  {"ant"}, {"ement"}, {"ment"}, {"ent"}, {"ion"}, {"ou"},   {"ism"},
                                  {"ate"}, {"iti"},   {"ous"},  {"ive"}, {"ize"}};

// 'v' for each vowel and 'c' for each consonant, leaving out the last `dropped` letters.
std::string pattern_of(std::string_view word, std::size_t dropped = 0) {
  std::string pattern;
  for (const char letter : word.substr(0, word.size() - dropped))
    pattern +=
        std::string_view("aeiou").find(letter) != word.npos || (letter == 'y' && pattern.ends_with('c')) ? 'v' : 'c';
  return pattern;
}

bool has_vowel(std::string_view word, std::size_t dropped) { return pattern_of(word, dropped).find('v') != word.npos; }

int measure(std::string_view word, std::size_t dropped = 0) {
  const std::string pattern = pattern_of(word, dropped);
  int count = 0;
  for (std::size_t i = 1; i < pattern.size(); ++i) count += pattern[i - 1] == 'v' && pattern[i] == 'c';
  return count;
}

bool ends_in_short_syllable(std::string_view word) {
  return pattern_of(word).ends_with("cvc") && std::string_view("wxy").find(word.back()) == word.npos;
}

void apply(std::string& word, std::span<const Rule> rules, int least_measure) {
  const auto rule =
      std::ranges::find_if(rules, [&](const Rule& candidate) { return word.ends_with(candidate.suffix); });
  if (rule == rules.end() || measure(word, rule->suffix.size()) < least_measure) return;
  if (rule->suffix == "ion" && !word.ends_with("sion") && !word.ends_with("tion")) return;
  word.replace(word.size() - rule->suffix.size(), rule->suffix.size(), std::string(rule->replacement));
}

void drop_participle(std::string& word) {
  if (word.ends_with("eed")) return word.resize(word.size() - (measure(word, 3) > 0));
  const std::size_t suffix = word.ends_with("ed") ? 2 : word.ends_with("ing") ? 3 : 0;
  if (suffix == 0 || !has_vowel(word, suffix)) return;
  word.resize(word.size() - suffix);
  if (word.size() > 1 && word.back() == word.end()[-2] && pattern_of(word).ends_with('c')) {
    if (std::string_view("lsz").find(word.back()) == word.npos) word.pop_back();
  } else if (word.ends_with("at") || word.ends_with("bl") || word.ends_with("iz") ||
             (measure(word) == 1 && ends_in_short_syllable(word))) {
    word += 'e';
  }
}

}  // namespace

std::string porter_stem(std::string word) {
  if (word.size() <= 2) return word;
  apply(word, plurals, 0);
  drop_participle(word);
  if (word.ends_with('y') && has_vowel(word, 1)) word.back() = 'i';
  apply(word, double_suffixes, 1);
  apply(word, endings, 1);
  apply(word, last_suffixes, 2);
  if (word.ends_with('e') &&
      measure(word, 1) > ends_in_short_syllable(std::string_view(word).substr(0, word.size() - 1)))
    word.pop_back();
  if (word.ends_with("ll") && measure(word) > 1) word.pop_back();
  return word;
}

}  // namespace hoplop::kernels
