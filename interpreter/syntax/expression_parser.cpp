#include "interpreter/syntax/expression_parser.hpp"

#include <charconv>
#include <limits>
#include <numbers>

#include "runtime/text/number_text.hpp"

namespace hoplop {
namespace {

using ast::Expr;

// Loosest first.
enum Level { Or = 1, And, Not, Comparison, Sum, Product, Modulus, MatrixProduct, Sign, Power };

struct Infix {
  std::string_view text;
  Level level;
};

const Infix* infix_of(const Token& token) {
  static constexpr Infix table[] = {{"+", Sum},         {"-", Sum},         {"*", Product},
                                    {"/", Product},     {"^", Power},       {"%*%", MatrixProduct},
                                    {"%%", Modulus},    {"%/%", Modulus},   {"<", Comparison},
                                    {"<=", Comparison}, {">", Comparison},  {">=", Comparison},
                                    {"==", Comparison}, {"!=", Comparison}, {"&", And},
                                    {"&&", And},        {"|", Or},          {"||", Or}};
  for (const Infix& infix : table)
    if (token == infix.text) return &infix;
  return nullptr;
}

Expr wrap(Expr::Is is, Location where, std::string_view name, Expr operand) {
  Expr result{.is = is, .where = where, .name = name};
  result.operands.push_back(std::move(operand));
  return result;
}

}  // namespace

bool ExpressionParser::accept(std::string_view fixed) {
  if (peek() != fixed) return false;
  take();
  return true;
}

const Token& ExpressionParser::expect(std::string_view fixed) {
  if (peek() != fixed) refuse(fmt::format("'{}'", fixed));
  return take();
}

const Token& ExpressionParser::expect(Token::Is is, std::string_view wanted) {
  if (peek().is != is) refuse(wanted);
  return take();
}

void ExpressionParser::refuse(std::string_view wanted) const {
  const Token& token = peek();
  if (token.is == Token::Is::End) throw UnfinishedText(token.where, "expected {}, but the file ends", wanted);
  if (token.is == Token::Is::String) throw Error(token.where, "expected {}, but found a string", wanted);
  const bool reserved = token.is == Token::Is::Fixed && is_identifier(token.text);
  const std::string_view hint = token == ":"    ? "; a range is only for loops and indexes, so use seq(a, b)"
                                : token == "<-" ? "; to compare with a negative number, write '< -'"
                                                : "";
  throw Error(token.where, "expected {}, but found {}'{:.60}'{}", wanted, reserved ? "the reserved word " : "",
              token.text, hint);
}

void ExpressionParser::Nesting::deepen() {
  if (++parser_.depth_ > deepest_nesting)
    throw Error(parser_.peek().where, "the script nests more than {} levels deep", deepest_nesting);
}

std::optional<double> ExpressionParser::constant_named(std::string_view name) {
  if (name == "pi") return std::numbers::pi;
  if (name == "Inf") return std::numeric_limits<double>::infinity();
  if (name == "NaN") return std::numeric_limits<double>::quiet_NaN();
  return std::nullopt;
}

void ExpressionParser::parse_items(std::string_view close, FunctionRef<void()> parse_item) {
  if (accept(close)) return;
  do parse_item();
  while (accept(","));
  if (!accept(close)) refuse(fmt::format("',' or '{}'", close));
}

Expr ExpressionParser::parse_expression(int weakest) {
  Nesting nesting(*this);
  nesting.deepen();
  Expr left = parse_prefixed();
  for (const Infix* infix; (infix = infix_of(peek())) && infix->level >= weakest;) {
    const Location where = take().where;
    if (left.is != Expr::Is::Chain) left = wrap(Expr::Is::Chain, where, "", std::move(left));
    Expr& right = left.operands.emplace_back(parse_expression(infix->level == Power ? Power : infix->level + 1));
    right.label = infix->level <= And ? infix->text.substr(0, 1) : infix->text;
    right.label_where = left.where = where;
  }
  return left;
}

Expr ExpressionParser::parse_prefixed() {
  const Location where = peek().where;
  if (accept("!")) return wrap(Expr::Is::Operator, where, "!", parse_expression(Not));
  if (accept("+")) return wrap(Expr::Is::Operator, where, "unary +", parse_expression(Sign));
  if (accept("-")) {
    Expr operand = parse_expression(Sign);
    if (operand.literal.kind() == Kind::Int) return {.where = where, .literal = -operand.literal.integer()};
    if (operand.literal.kind() == Kind::Double) return {.where = where, .literal = -operand.literal.real()};
    return wrap(Expr::Is::Operator, where, "unary -", std::move(operand));
  }
  Expr result = parse_primary();
  Nesting nesting(*this);
  for (; peek() == "[" && !peek().assigned_to; nesting.deepen()) result = parse_index(std::move(result));
  return result;
}

Expr ExpressionParser::parse_primary() {
  const Token& token = peek();
  if (token.is == Token::Is::Name) return parse_name();
  if (token.is == Token::Is::Argument)
    return {.is = Expr::Is::Argument, .where = token.where, .name = take().text.substr(1)};
  if (token == "ifdef") return parse_ifdef();
  if (accept("(")) {
    Expr inner = parse_expression();
    expect(")");
    return inner;
  }
  if (accept("[")) {
    Expr list{.is = Expr::Is::Operator, .where = token.where, .name = "list"};
    parse_items("]", [&] { list.operands.push_back(parse_expression()); });
    return list;
  }
  return {.where = token.where, .literal = parse_literal()};
}

Value ExpressionParser::parse_literal() {
  const Token& token = peek();
  if (token == "TRUE" || token == "FALSE") return take() == "TRUE";
  if (token.is == Token::Is::String) return parse_string();
  if (token.is == Token::Is::Double) return parse_double(take().text).value();
  expect(Token::Is::Integer, "an expression");
  std::int64_t integer = 0;
  if (std::from_chars(token.text.begin(), token.text.end(), integer).ec != std::errc())
    throw Error(token.where, "this integer does not fit in 64 bits; add '.0' to make it a double");
  return integer;
}

std::string ExpressionParser::parse_string() {
  const std::string_view quoted = expect(Token::Is::String, "a string").text;
  return decode_escapes(quoted.substr(1, quoted.size() - 2));
}

Expr ExpressionParser::parse_name() {
  if (peek(1) == "(" || peek().text.find("::") != std::string_view::npos) return parse_call();
  const Token& name = take();
  if (const auto constant = constant_named(name.text)) return {.where = name.where, .literal = *constant};
  return {.is = Expr::Is::Variable, .where = name.where, .name = name.text};
}

Expr ExpressionParser::parse_ifdef() {
  const Location where = take().where;
  expect("(");
  const std::string_view name = expect(Token::Is::Argument, "a $ argument").text.substr(1);
  expect(",");
  Expr result = wrap(Expr::Is::IfDef, where, name, parse_expression());
  expect(")");
  return result;
}

Expr ExpressionParser::parse_call() {
  const Token& name = expect(Token::Is::Name, "a call of a function");
  Expr call{.is = Expr::Is::Call, .where = name.where, .name = name.text};
  expect("(");
  parse_items(")", [&] { call.operands.push_back(parse_argument()); });
  return call;
}

Expr ExpressionParser::parse_argument() {
  if (peek().is != Token::Is::Name || peek(1) != "=") return parse_expression();
  const Token& label = take();
  take();
  Expr argument = parse_expression();
  argument.label = label.text;
  argument.label_where = label.where;
  return argument;
}

Expr ExpressionParser::parse_index(Expr indexed) {
  const Location where = expect("[").where;
  Expr index = wrap(Expr::Is::Index, where, "", std::move(indexed));
  index.operands.resize(5, Expr{.where = where});
  parse_range(index.operands[1], index.operands[2]);
  if (accept(",")) parse_range(index.operands[3], index.operands[4]);
  expect("]");
  return index;
}

void ExpressionParser::parse_range(Expr& from, Expr& to) {
  const auto at_end = [&] { return peek() == "," || peek() == "]"; };
  if (at_end()) return;
  if (peek() == ":")
    from.literal = 1;
  else
    from = parse_expression();
  if (!accept(":")) return;
  if (at_end())
    to.is = Expr::Is::OpenEnd;
  else
    to = parse_expression();
}

}  // namespace hoplop
