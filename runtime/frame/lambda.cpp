#include "runtime/frame/lambda.hpp"

#include <algorithm>
#include <cmath>
#include <compare>

#include "runtime/base/error.hpp"
#include "runtime/io/ascii.hpp"
#include "runtime/io/numbers.hpp"
#include "runtime/text/number_text.hpp"

namespace hoplop::java {
namespace {

constexpr int deepest_nesting = 100;

template <class T>
const T& expect(const Value& value, std::string_view wanted) {
  if (const T* content = std::get_if<T>(&value)) return *content;
  throw Error("{} is needed where there is {}", wanted,
              std::holds_alternative<Array>(value) ? "an array" : in_quotes(to_string(value)));
}

bool as_boolean(const Value& value) { return expect<bool>(value, "a boolean"); }

template <class T>
bool both_are(const Value& a, const Value& b) {
  return std::holds_alternative<T>(a) && std::holds_alternative<T>(b);
}

bool is_number(const Value& value) {
  return std::holds_alternative<std::int64_t>(value) || std::holds_alternative<double>(value);
}

Value calculate(char op, const Value& a, const Value& b) {
  if (op == '+' && (std::holds_alternative<std::string>(a) || std::holds_alternative<std::string>(b)))
    return to_string(a) + to_string(b);
  if (!both_are<std::int64_t>(a, b)) {
    const double x = as_number(a), y = as_number(b);
    return op == '+' ? x + y : op == '-' ? x - y : op == '*' ? x * y : op == '/' ? x / y : std::fmod(x, y);
  }
  const __int128 x = as_integer(a), y = as_integer(b);
  if (y == 0 && (op == '/' || op == '%')) throw Error("an integer is divided by zero");
  return static_cast<std::int64_t>(op == '+'   ? x + y
                                   : op == '-' ? x - y
                                   : op == '*' ? x * y
                                   : op == '/' ? x / y
                                               : x % y);
}

Value combine(std::string_view op, const Value& a, const Value& b) {
  if (op[0] == '&') return as_boolean(a) && as_boolean(b);
  if (op[0] == '|') return as_boolean(a) || as_boolean(b);
  if (op == "==" || op == "!=") {
    const bool by_value = is_number(a) && is_number(b) && a.index() != b.index();
    return (by_value ? as_number(a) == as_number(b) : a.index() == b.index() && to_string(a) == to_string(b)) ==
           (op == "==");
  }
  if (op[0] != '<' && op[0] != '>') return calculate(op[0], a, b);
  const std::partial_ordering order = as_number(a) <=> as_number(b);
  return (op[0] == '<' ? std::is_lt(order) : std::is_gt(order)) || (op.size() == 2 && std::is_eq(order));
}

std::vector<Value> evaluate_all(const std::vector<Function>& expressions, Arguments arguments) {
  std::vector<Value> values;
  values.reserve(expressions.size());
  for (const Function& expression : expressions) values.push_back(expression(arguments));
  return values;
}

Function constant(Value value) {
  return [value = std::move(value)](Arguments /*arguments*/) { return value; };
}

// Turns the text into nested functions, by recursive descent.
class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  std::size_t read_parameters() {
    if (rest_.find("->") == rest_.npos) throw Error(R"(a lambda has the form "x -> BODY")");
    const bool is_list = accept("(");
    do parameters_.push_back(name());
    while (is_list && parameters_.size() < 2 && accept(","));
    if (is_list) require(")");
    require("->");
    return parameters_.size();
  }

  Function read_body() {
    Function body = expression();
    accept(";");
    if (!trimmed(rest_).empty()) fail();
    return body;
  }

 private:
  // From the loosest to the tightest. Where one starts like another, the longer comes first.
  static constexpr std::string_view operators[][4] = {
      {"||"}, {"&&"}, {"|"}, {"&"}, {"==", "!="}, {"<=", ">=", "<", ">"}, {"+", "-"}, {"*", "/", "%"}};

  [[noreturn]] void fail() const {
    throw Error(
        "{}", trimmed(rest_).empty() ? "it ends too early" : "it is not understood from " + in_quotes(trimmed(rest_)));
  }

  char peek() {
    while (!rest_.empty() && is_white(rest_[0])) rest_.remove_prefix(1);
    return rest_.empty() ? '\0' : rest_[0];
  }
  bool accept(std::string_view symbol) {
    if (symbol.empty() || peek() != symbol[0] || !rest_.starts_with(symbol)) return false;
    if ((symbol == "|" && rest_.starts_with("||")) || (symbol == "&" && rest_.starts_with("&&"))) return false;
    rest_.remove_prefix(symbol.size());
    return true;
  }
  void require(std::string_view symbol) {
    if (!accept(symbol)) fail();
  }

  template <class Test>
  std::string_view take_while(const Test& test) {
    const std::string_view taken(rest_.begin(), std::ranges::find_if_not(rest_, test));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view name() {
    peek();
    const std::string_view word = take_while(
        [](char c) { return (to_lower(c) >= 'a' && to_lower(c) <= 'z') || is_decimal_digit(c) || c == '_'; });
    if (word.empty()) fail();
    return word;
  }

  void go_deeper() {
    if (++depth_ > deepest_nesting) throw Error("it is nested more than {} deep", deepest_nesting);
  }

  Function expression() {
    go_deeper();
    Function result = binary(0);
    if (accept("?")) {
      Function yes = expression();
      require(":");
      result = [test = std::move(result), yes = std::move(yes), no = expression()](Arguments in) {
        return as_boolean(test(in)) ? yes(in) : no(in);
      };
    }
    --depth_;
    return result;
  }

  // A chain of operators is a loop, so that a long one needs no deep recursion.
  Function binary(std::size_t level) {
    if (level == std::size(operators)) return unary();
    Function first = binary(level + 1);
    std::vector<std::pair<std::string_view, Function>> others;
    const auto next_operator = [&] {
      return std::ranges::find_if(operators[level], [&](auto op) { return accept(op); });
    };
    for (auto* op = next_operator(); op != std::end(operators[level]); op = next_operator())
      others.emplace_back(*op, binary(level + 1));
    if (others.empty()) return first;
    return [first = std::move(first), others = std::move(others)](Arguments in) {
      Value value = first(in);
      for (const auto& [op, operand] : others) {
        if ((op == "&&" || op == "||") && as_boolean(value) == (op == "||")) break;
        value = combine(op, value, operand(in));
      }
      return value;
    };
  }

  Function unary() {
    const int outer_depth = depth_;
    go_deeper();
    Function result;
    if (accept("!")) {
      result = [operand = unary()](Arguments in) { return Value(!as_boolean(operand(in))); };
    } else if (accept("-")) {
      result = [operand = unary()](Arguments in) { return calculate('*', std::int64_t{-1}, operand(in)); };
    } else {
      for (result = primary(); peek() == '.' || peek() == '['; go_deeper()) result = postfix(std::move(result));
    }
    depth_ = outer_depth;
    return result;
  }

  Function postfix(Function object) {
    if (accept("[")) {
      Function position = expression();
      require("]");
      return [object = std::move(object), position = std::move(position)](Arguments in) {
        const Value array = object(in);
        const std::vector<Value>& items = expect<Array>(array, "an array").items;
        const std::int64_t i = as_integer(position(in));
        if (i < 0 || i >= std::ssize(items)) throw Error("an array of length {} has no element {}", items.size(), i);
        return items[i];
      };
    }
    require(".");
    const std::string_view member = name();
    if (member != "length" || peek() == '(') return call(std::string(member), std::move(object));
    return [object = std::move(object)](Arguments in) {
      return Value(std::int64_t{std::ssize(expect<Array>(object(in), "an array").items)});
    };
  }

  void read_list(std::vector<Function>& items, std::string_view closer) {
    if (accept(closer)) return;
    do items.push_back(expression());
    while (accept(","));
    require(closer);
  }

  Function call(const std::string& method, Function object) {
    require("(");
    std::vector<Function> operands;
    if (object) operands.push_back(std::move(object));
    std::optional<std::string> literal;
    if (Parser ahead(rest_); ahead.peek() == '"')
      if (std::string text = ahead.string_literal(); ahead.peek() == ',' || ahead.peek() == ')')
        literal = std::move(text);
    read_list(operands, ")");
    Function function = find_method(method, operands.size(), literal);
    return [function = std::move(function), operands = std::move(operands)](Arguments in) {
      return function(evaluate_all(operands, in));
    };
  }

  // An escape that Java does not know stays as it is, for scripts write "\s" where they mean the class.
  std::string string_literal() {
    constexpr std::string_view escapes = "\\\"'ntr", meanings = "\\\"'\n\t\r";
    const char mark = rest_[0];
    std::string text;
    for (rest_.remove_prefix(1); !rest_.starts_with(mark); rest_.remove_prefix(1)) {
      if (rest_.empty()) fail();
      const std::size_t escape = rest_[0] == '\\' && rest_.size() > 1 ? escapes.find(rest_[1]) : escapes.npos;
      text += escape == escapes.npos ? rest_[0] : meanings[escape];
      rest_.remove_prefix(escape != escapes.npos);
    }
    rest_.remove_prefix(1);
    return text;
  }

  Function primary() {
    if (peek() == '"' || peek() == '\'') return constant(string_literal());
    if (is_decimal_digit(peek())) {
      const std::string_view digits = take_while([](char c) { return is_decimal_digit(c) || c == '.'; });
      if (const auto integer = parse_integer(digits)) return constant(*integer);
      if (const auto real = parse_double(digits)) return constant(*real);
      fail();
    }
    if (!accept("(")) return named(name());
    Function inner = expression();
    require(")");
    return inner;
  }

  Function named(std::string_view word) {
    if (const auto i = std::ranges::find(parameters_, word) - parameters_.begin(); i < std::ssize(parameters_))
      return [i](Arguments in) { return in[i]; };
    if (word == "true" || word == "false") return constant(word == "true");
    if (word == "null") return constant({});
    if (word == "new") {
      for (const std::string_view symbol : {"String", "[", "]", "{"}) require(symbol);
      std::vector<Function> items;
      read_list(items, "}");
      return [items = std::move(items)](Arguments in) { return Value(Array{evaluate_all(items, in)}); };
    }
    if (!accept(".")) throw Error("{} is not known", word);
    return call(fmt::format("{}.{}", word, name()), nullptr);
  }

  std::string_view rest_;
  std::vector<std::string_view> parameters_;
  int depth_ = 0;
};

}  // namespace

std::string to_string(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return std::to_string(*integer);
  if (const auto* real = std::get_if<double>(&value)) return to_text(*real);
  if (const auto* truth = std::get_if<bool>(&value)) return *truth ? "true" : "false";
  if (std::holds_alternative<Array>(value)) throw Error("an array cannot become a text");
  return "null";
}

const std::string& as_text(const Value& value) { return expect<std::string>(value, "a string"); }
std::int64_t as_integer(const Value& value) { return expect<std::int64_t>(value, "an integer"); }

double as_number(const Value& value) {
  return std::holds_alternative<std::int64_t>(value) ? static_cast<double>(as_integer(value))
                                                     : expect<double>(value, "a number");
}

Lambda::Lambda(std::string_view text) {
  Parser parser(text);
  parameter_count_ = parser.read_parameters();
  body_ = parser.read_body();
}

}  // namespace hoplop::java
