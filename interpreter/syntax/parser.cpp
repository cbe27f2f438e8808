#include "interpreter/syntax/parser.hpp"

#include <algorithm>
#include <filesystem>
#include <unordered_set>

#include "interpreter/syntax/expression_parser.hpp"

namespace hoplop {
namespace {

using ast::Expr;
using ast::Statement;

constexpr std::string_view loop_options[] = {
    "check", "par", "tasksize", "mode", "opt", "taskpartitioner", "datapartitioner", "resultmerge", "log", "profile"};

constexpr std::string_view data_types[] = {"matrix", "Matrix", "frame", "Frame", "list", "List", "scalar", "Scalar"};

bool is_assignment(const Token& token) { return token == "=" || token == "<-"; }

class Parser : ExpressionParser {
 public:
  explicit Parser(SourceFile& file) : ExpressionParser(file), file_(file) {}

  ast::File parse_file(Dialect dialect) {
    ast::File result{.top_level = {.where = file_.at(0)}};
    std::filesystem::path folder;
    for (skip_semicolons(); peek().is != Token::Is::End; skip_semicolons()) {
      note_statement();
      if (accept("setwd"))
        folder = parse_path();
      else if (peek() == "source")
        result.imports.push_back(parse_import(folder));
      else if (at_definition())
        result.functions.push_back(parse_function());
      else
        result.top_level.body.push_back(dialect == Dialect::Prompt ? parse_prompt_statement() : parse_statement());
    }
    return result;
  }

 private:
  void note_statement() { file_.statement_starts.push_back(peek().where); }
  void skip_semicolons() {
    while (peek() == ";") take();
  }
  bool at_definition() const {
    return is_assignment(peek(1)) && (peek(2) == "function" || peek(2) == "externalFunction");
  }

  std::string parse_path() {
    expect("(");
    std::string path = parse_string();
    expect(")");
    return path;
  }

  ast::Import parse_import(const std::filesystem::path& folder) {
    const Location where = take().where;
    const std::filesystem::path path = folder / parse_path();
    expect("as");
    return {expect(Token::Is::Name, "a name for the file").text, path.string(), where};
  }

  const Token& parse_variable_name() {
    if (peek().text.find("::") != std::string_view::npos) refuse("the name of a variable");
    const Token& name = expect(Token::Is::Name, "the name of a variable");
    if (constant_named(name.text)) throw Error(name.where, "'{}' is a constant and cannot be set", name.text);
    return name;
  }

  ast::Function parse_function() {
    if (!is_identifier(peek().text)) refuse("the name of a function");
    const Token& name = expect(Token::Is::Name, "the name of a function");
    take();
    if (peek() == "externalFunction") throw Error(peek().where, "external functions are not supported");
    take();
    ast::Function function{.name = name.text, .where = name.where, .parameters = parse_declarations(true)};
    if (accept("return")) function.outputs = parse_declarations(false);
    if (peek() != "{") refuse("'{'");
    function.heading = {name.text.data(), peek().text.data()};
    function.body = parse_body();
    return function;
  }

  std::vector<ast::Declaration> parse_declarations(bool may_have_defaults) {
    std::vector<ast::Declaration> declarations;
    std::unordered_set<std::string_view> seen;
    expect("(");
    parse_items(")", [&] {
      const bool is_list = peek().text == "list" || peek().text == "List";
      const Kind type = parse_type();
      const Token& name = parse_variable_name();
      if (!seen.insert(name.text).second) throw Error(name.where, "'{}' is declared twice", name.text);
      declarations.push_back({name.text, name.where, type, is_list, {}});
      if (may_have_defaults && accept("=")) declarations.back().fallback = parse_expression();
    });
    return declarations;
  }

  Kind parse_value_type(std::string_view wanted) {
    if (!value_type_named(peek().text)) refuse(wanted);
    return *value_type_named(take().text);
  }

  Kind parse_type() {
    if (std::ranges::find(data_types, peek().text) == std::end(data_types))
      return parse_value_type("a type, such as int or matrix[double]");
    const bool is_scalar = take().text.ends_with("calar");
    if (!accept("[")) return Kind::None;
    const Kind type = parse_value_type("a value type, such as double");
    expect("]");
    return is_scalar ? type : Kind::None;
  }

  ast::Body parse_body() {
    Nesting nesting(*this);
    nesting.deepen();
    ast::Body body;
    const Location open = peek().where;
    if (accept("{")) {
      for (skip_semicolons(); !accept("}"); skip_semicolons()) {
        if (peek().is == Token::Is::End) throw UnfinishedText(open, "this '{{' is never closed");
        body.push_back(parse_statement());
      }
    } else if (peek() != ";") {
      body.push_back(parse_statement());
    }
    skip_semicolons();
    return body;
  }

  Statement parse_statement() {
    note_statement();
    const Token& first = peek();
    if (at_definition()) throw Error(first.where, "a function can only be defined at the top level of a file");
    if (first == "source" || first == "setwd")
      throw Error(first.where, "{} can only stand at the top level of a file", first.text);
    if (first == "return")
      throw Error(first.where, "there is no return statement: a function gives the last values of its outputs");
    if (first == "if") return parse_if();
    if (first == "while") return parse_while();
    if (first == "for" || first == "parfor") return parse_for();
    Statement statement{.where = first.where};
    if (accept("[")) {
      parse_items("]", [&] { statement.targets.push_back(parse_target()); });
      if (!is_assignment(peek())) refuse("'='");
      take();
      statement.values.push_back(parse_call());
    } else if (first.is != Token::Is::Name) {
      refuse("a statement");
    } else if (peek(1) == "(") {
      statement.values.push_back(parse_call());
    } else if (at_loop_exit()) {
      statement.is = take().text == "break" ? Statement::Is::Break : Statement::Is::Next;
    } else {
      statement.targets.push_back(parse_target());
      if (peek() == "+=")
        statement.is = Statement::Is::AddTo;
      else if (!is_assignment(peek()))
        refuse(fmt::format("'=', '<-', '+=' or a call after '{}'", first.text));
      take();
      statement.values.push_back(parse_expression());
    }
    return statement;
  }

  Statement parse_prompt_statement() {
    const Token& first = peek();
    if (first == "else")
      throw Error(first.where, "at the prompt, 'else' must stand on the line on which its 'if' ends");
    if (first == "if" || first == "while" || first == "for" || first == "parfor" || first.assigned_to)
      return parse_statement();
    Statement statement{.where = first.where};
    statement.values.push_back(parse_expression());
    if (is_assignment(peek()) || peek() == "+=" || peek().assigned_to) {
      go_back_to(first);
      return parse_statement();
    }
    // `2 x` is more likely a slip than two statements.
    if (statement.values[0].is != Expr::Is::Call && peek().is != Token::Is::End && peek() != ";")
      refuse("an operator or ';'");
    return statement;
  }

  bool at_loop_exit() const {
    return (peek().text == "break" || peek().text == "next") && !is_assignment(peek(1)) && peek(1) != "+=" &&
           peek(1) != "[";
  }

  Expr parse_variable() {
    const Token& name = parse_variable_name();
    return {.is = Expr::Is::Variable, .where = name.where, .name = name.text};
  }

  Expr parse_target() {
    Expr variable = parse_variable();
    if (peek() != "[") return variable;
    return parse_index(std::move(variable));
  }

  void parse_guarded_body(Statement& statement) {
    expect("(");
    statement.values.push_back(parse_expression());
    expect(")");
    statement.bodies.push_back(parse_body());
  }

  Statement parse_if() {
    Statement statement{.is = Statement::Is::If, .where = take().where};
    parse_guarded_body(statement);
    while (peek() == "else") {
      note_statement();
      take();
      if (!accept("if")) {
        statement.bodies.push_back(parse_body());
        break;
      }
      parse_guarded_body(statement);
    }
    return statement;
  }

  Statement parse_while() {
    Statement statement{.is = Statement::Is::While, .where = take().where};
    parse_guarded_body(statement);
    return statement;
  }

  Statement parse_for() {
    const Token& keyword = take();
    Statement statement{.is = keyword == "for" ? Statement::Is::For : Statement::Is::Parfor, .where = keyword.where};
    expect("(");
    statement.targets.push_back(parse_variable());
    expect("in");
    statement.values = parse_loop_range();
    while (accept(",")) {
      if (std::ranges::find(loop_options, peek().text) == std::end(loop_options) || peek(1) != "=")
        refuse("a loop parameter, such as check=0 or par=4");
      statement.options.push_back(parse_argument());
    }
    expect(")");
    statement.bodies.push_back(parse_body());
    return statement;
  }

  std::vector<Expr> parse_loop_range() {
    Expr first = parse_expression();
    std::vector<Expr> bounds;
    if (accept(":")) {
      bounds.push_back(std::move(first));
      bounds.push_back(parse_expression());
      return bounds;
    }
    const bool is_seq = first.is == Expr::Is::Call && first.name == "seq" && first.operands.size() >= 2 &&
                        first.operands.size() <= 3 &&
                        std::ranges::all_of(first.operands, [](const Expr& bound) { return bound.label.empty(); });
    if (!is_seq)
      throw Error(first.where, "a loop runs over a:b, seq(a, b) or seq(a, b, step), with no named arguments");
    return std::move(first.operands);
  }

  SourceFile& file_;
};

}  // namespace

ast::File parse(SourceFile& file, Dialect dialect) { return Parser(file).parse_file(dialect); }

}  // namespace hoplop
