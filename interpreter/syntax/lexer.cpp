#include "interpreter/syntax/lexer.hpp"

#include <algorithm>

namespace hoplop {
namespace {

constexpr std::string_view keywords[] = {
    "if", "else",  "for",   "parfor",           "while",       "in",   "function", "return", "source",
    "as", "setwd", "ifdef", "externalFunction", "implemented", "TRUE", "FALSE"};

constexpr std::string_view dotted_names[] = {
    "as.scalar", "as.matrix", "as.frame",    "as.list",   "as.double", "as.integer",   "as.logical",   "as.boolean",
    "is.na",     "is.nan",    "is.infinite", "lower.tri", "upper.tri", "index.return", "empty.return", "lower.tail"};

constexpr std::string_view long_symbols[] = {"%*%", "%/%", "%%", "<-", "<=", ">=", "==", "!=", "+=", "&&", "||"};
constexpr std::string_view short_symbols = "()[]{},;:=+-*/^<>!&|";

constexpr std::string_view escape_letters = "btnfr\"'";
constexpr std::string_view escape_meanings = "\b\t\n\f\r\"'";

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool continues_name(char c) { return is_letter(c) || is_digit(c) || c == '_'; }
bool is_among(std::span<const std::string_view> words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

class Lexer {
 public:
  explicit Lexer(const SourceFile& file) : file_(file), text_(file.text) {}

  Token next() {
    const std::size_t previous_end = at_;
    skip_stray_marks();
    skip_blanks_and_comments();
    start_ = at_;
    if (at_ == text_.size()) return {.where = file_.at(previous_end)};
    const Token::Is is = scan();
    if (scanned() == "(" || scanned() == "[") ++open_brackets_;
    if (scanned() == ")" || scanned() == "]") --open_brackets_;
    return {.is = is, .where = file_.at(start_), .text = scanned()};
  }

 private:
  char peek(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }
  std::string_view scanned() const { return text_.substr(start_, at_ - start_); }
  void skip_while(bool (*belongs)(char)) {
    while (belongs(peek())) ++at_;
  }

  // SystemDS's own library has `f(g(x);)` and a line that ends in `stop(m).`. Neither can mean anything else.
  void skip_stray_marks() {
    if (scanned() != ")") return;
    if ((peek() == ';' && open_brackets_ > 0) || (peek() == '.' && (peek(1) == '\n' || peek(1) == '\r'))) ++at_;
  }

  void skip_blanks_and_comments() {
    for (;;) {
      skip_while([](char c) { return c == ' ' || c == '\n' || c == '\t' || c == '\r'; });
      if (peek() == '#') {
        at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
      } else if (peek() == '/' && peek(1) == '*') {
        const std::size_t close = text_.find("*/", at_ + 2);
        if (close == std::string_view::npos) throw UnfinishedText(file_.at(at_), "this comment is never closed");
        at_ = close + 2;
      } else {
        return;
      }
    }
  }

  Token::Is scan() {
    const char first = peek();
    if (is_letter(first)) return scan_name();
    if (is_digit(first) || (first == '.' && is_digit(peek(1)))) return scan_number();
    if (first == '"' || first == '\'') return scan_string();
    if (first == '$' && (is_letter(peek(1)) || is_digit(peek(1)))) {
      ++at_;
      skip_while(is_digit(peek()) ? is_digit : continues_name);
      return Token::Is::Argument;
    }
    for (const std::string_view symbol : long_symbols) {
      if (symbol[0] != first || !text_.substr(at_).starts_with(symbol)) continue;
      at_ += symbol.size();
      return Token::Is::Fixed;
    }
    if (short_symbols.find(first) == std::string_view::npos) refuse_character();
    ++at_;
    return Token::Is::Fixed;
  }

  Token::Is scan_name() {
    skip_while(continues_name);
    const bool qualified = peek() == ':' && peek(1) == ':' && is_letter(peek(2));
    const bool dotted = peek() == '.' && is_letter(peek(1));
    if (!qualified && !dotted)
      return is_among(keywords, scanned()) || value_type_named(scanned()) ? Token::Is::Fixed : Token::Is::Name;
    at_ += qualified ? 2 : 1;
    skip_while(continues_name);
    if (dotted && !is_among(dotted_names, scanned()))
      throw Error(file_.at(start_), "'{}' is not a builtin, and other names cannot hold a dot", scanned());
    return Token::Is::Name;
  }

  Token::Is scan_number() {
    skip_while(is_digit);
    const std::size_t whole_end = at_;
    if (peek() == '.') {
      ++at_;
      skip_while(is_digit);
    }
    const std::size_t first_digit = peek(1) == '+' || peek(1) == '-' ? 2 : 1;
    if ((peek() == 'e' || peek() == 'E') && is_digit(peek(first_digit))) {
      at_ += first_digit;
      skip_while(is_digit);
    }
    return at_ == whole_end ? Token::Is::Integer : Token::Is::Double;
  }

  Token::Is scan_string() {
    const char quote = text_[at_++];
    for (; at_ < text_.size() && peek() != quote; ++at_) {
      if (peek() != '\\' || at_ + 1 == text_.size()) continue;
      if (peek(1) != '\\' && escape_letters.find(peek(1)) == std::string_view::npos)
        throw Error(file_.at(at_), R"(unknown escape in a string; the known ones are \b \t \n \f \r \" \' and \\)");
      ++at_;
    }
    if (at_ == text_.size()) throw UnfinishedText(file_.at(start_), "this string is never closed");
    ++at_;
    return Token::Is::String;
  }

  [[noreturn]] void refuse_character() {
    const auto byte = static_cast<unsigned char>(text_[at_++]);
    const Location where = file_.at(start_);
    if (byte == 0 || byte >= 0xFE) throw Error(where, "this file is not UTF-8 text; it may be UTF-16 or binary");
    if (byte < ' ' || byte == 0x7F) throw Error(where, "unexpected control character 0x{:02X}", byte);
    if (byte < 0x80) throw Error(where, "unexpected character '{}'", scanned());
    skip_while([](char c) { return (c & 0xC0) == 0x80; });
    throw Error(where, "unexpected character '{}'; outside strings and comments, a script is plain ASCII", scanned());
  }

  const SourceFile& file_;
  std::string_view text_;
  std::size_t at_ = 0;
  std::size_t start_ = 0;
  int open_brackets_ = 0;
};

void mark_assigned_brackets(std::vector<Token>& tokens) {
  std::vector<std::size_t> open;
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    if (tokens[i] == "[") open.push_back(i);
    if (tokens[i] != "]" || open.empty()) continue;
    tokens[open.back()].assigned_to = tokens[i + 1] == "=" || tokens[i + 1] == "<-";
    open.pop_back();
  }
}

}  // namespace

std::vector<Token> tokenize(const SourceFile& file) {
  Lexer lexer(file);
  std::vector<Token> tokens;
  do tokens.push_back(lexer.next());
  while (tokens.back().is != Token::Is::End);
  mark_assigned_brackets(tokens);
  return tokens;
}

std::string decode_escapes(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    decoded += text[i];
    if (text[i] != '\\' || i + 1 == text.size()) continue;
    if (const std::size_t known = escape_letters.find(text[++i]); known != std::string_view::npos)
      decoded.back() = escape_meanings[known];
    else
      decoded += text[i];
  }
  return decoded;
}

bool is_identifier(std::string_view text) {
  return !text.empty() && is_letter(text[0]) && std::ranges::all_of(text, continues_name);
}

std::optional<Kind> value_type_named(std::string_view word) {
  constexpr std::pair<std::string_view, Kind> types[] = {{"int", Kind::Int},       {"integer", Kind::Int},
                                                         {"double", Kind::Double}, {"string", Kind::String},
                                                         {"boolean", Kind::Bool},  {"unknown", Kind::None}};
  for (const auto& [name, kind] : types)
    if (word.size() == name.size() && (word[0] | 0x20) == name[0] && word.substr(1) == name.substr(1)) return kind;
  return std::nullopt;
}

}  // namespace hoplop
