#pragma once

#include <vector>

#include "interpreter/syntax/ast.hpp"
#include "interpreter/syntax/lexer.hpp"

namespace hoplop {

// The half of the parser that walks the tokens and reads expressions.
class ExpressionParser {
 public:
  static constexpr int deepest_nesting = 1000;

 protected:
  explicit ExpressionParser(const SourceFile& file) : tokens_(tokenize(file)) {}

  const Token& peek(std::size_t ahead = 0) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }
  const Token& take() { return tokens_[next_ + 1 < tokens_.size() ? next_++ : next_]; }
  void go_back_to(const Token& token) { next_ = &token - tokens_.data(); }
  bool accept(std::string_view fixed);
  const Token& expect(std::string_view fixed);
  const Token& expect(Token::Is is, std::string_view wanted);
  // Throws "expected <wanted>, but found <the next token>".
  [[noreturn]] void refuse(std::string_view wanted) const;

  // Reads operators of level `weakest` and tighter.
  ast::Expr parse_expression(int weakest = 0);
  ast::Expr parse_call();
  // An expression, perhaps after `name =`.
  ast::Expr parse_argument();
  ast::Expr parse_index(ast::Expr indexed);
  std::string parse_string();
  // Calls `parse_item` for each item between commas, and takes the closing token.
  void parse_items(std::string_view close, FunctionRef<void()> parse_item);

  static std::optional<double> constant_named(std::string_view name);

  // Counts levels of nesting for as long as it lives.
  class Nesting {
   public:
    explicit Nesting(ExpressionParser& parser) : parser_(parser), outer_(parser.depth_) {}
    Nesting(const Nesting&) = delete;
    ~Nesting() { parser_.depth_ = outer_; }
    void deepen();

   private:
    ExpressionParser& parser_;
    int outer_;
  };

 private:
  ast::Expr parse_prefixed();
  ast::Expr parse_primary();
  ast::Expr parse_name();
  ast::Expr parse_ifdef();
  void parse_range(ast::Expr& from, ast::Expr& to);
  Value parse_literal();

  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  int depth_ = 0;
};

}  // namespace hoplop
