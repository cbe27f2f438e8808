#include "interpreter/prompt/entry.hpp"

#include <utility>

#include "interpreter/syntax/lexer.hpp"
#include "interpreter/syntax/parser.hpp"

namespace hoplop {

void Entry::scan_new_text() {
  const SourceFile rest{.text = text_.substr(scanned_)};
  for (const Token& token : tokenize(rest)) {
    if (token.is == Token::Is::End) break;
    open_braces_ += (token == "{") - (token == "}");
    open_brackets_ += (token == "(" || token == "[") - (token == ")" || token == "]");
    ends_in_operator_ = token.is == Token::Is::Fixed && token.text.find_first_of("+-*/%^&|<>=") == 0;
  }
  scanned_ = text_.size();
}

// A body is read to its end even if it has a fault, so that the rest of a pasted one never runs on its own. So is any
// long entry, which would otherwise be parsed once for each line.
bool Entry::needs_more_lines() try {
  constexpr std::size_t long_entry = 4096;
  const std::size_t line = std::exchange(asked_, text_.size());
  const bool may_close_text =
      text_.find_first_of("\"'", line) != std::string::npos || text_.find("*/", line) != std::string::npos;
  if (scanned_ < line && !may_close_text) return true;
  scan_new_text();
  if (open_braces_ > 0 || (text_.size() > long_entry && (open_brackets_ > 0 || ends_in_operator_))) return true;
  SourceFile trial{.text = text_};
  parse(trial, Dialect::Prompt);
  return false;
} catch (const UnfinishedText&) {
  return true;
} catch (const Error&) {  // Running it reports the fault.
  return false;
}

}  // namespace hoplop
