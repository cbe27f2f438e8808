#include <unordered_map>

#include "hops/rewrite/pattern.hpp"

// Every identity here must hold for NaN and infinities too, and keep the errors of its left side.
namespace hoplop::hops {
namespace {

using Takes = Pattern::Takes;

// Capitals stand for matrices; s, i, j and k for numbers; d for a double; the rest for anything.
struct Wildcards {
  Pattern X{0, Takes::Matrix}, Y{1, Takes::Matrix};
  Pattern s{2, Takes::Number}, i{3, Takes::Number}, j{4, Takes::Number}, k{5, Takes::Number}, d{6, Takes::Double};
  Pattern a{7, Takes::Anything}, b{8, Takes::Anything};
  Pattern none{Value()};
};

const Wildcards& wild() {
  static const Wildcards instance;
  return instance;
}

template <class... Arguments>
Pattern call(std::string_view name, const Arguments&... arguments) {
  return {name, {Pattern(arguments)...}};
}

Pattern t(const Pattern& x) { return call("t", x); }
Pattern sum(const Pattern& x) { return call("sum", x); }
Pattern diag(const Pattern& x) { return call("diag", x); }
Pattern boxed(const Pattern& x) { return call("as.matrix", x); }
Pattern matmul(const Pattern& x, const Pattern& y) { return call("%*%", x, y); }
Pattern crossprod(const Pattern& x, const Pattern& y) { return call("t(x) %*% y", x, y); }
Pattern tcrossprod(const Pattern& x, const Pattern& y) { return call("x %*% t(y)", x, y); }
Pattern nonempty_rows(const Pattern& x) { return call("removeEmpty", x, Value("rows")); }

bool same_shape(const Match& m) { return m[wild().X].has_shape(m[wild().Y].rows, m[wild().Y].cols); }
bool mirrored_shape(const Match& m) { return m[wild().X].has_shape(m[wild().Y].cols, m[wild().Y].rows); }
bool is_column(const Match& m) { return m[wild().X].cols == 1; }
bool has_cell_for_each_column(const Match& m) { return m[wild().Y].has_shape(m[wild().X].cols, 1); }
bool is_exactly(const Facts& scalar, Index value) {
  return scalar.exact && scalar.sample.is_number() && scalar.sample.number() == static_cast<double>(value);
}
bool counts_rows(const Match& m) { return m[wild().X].rows > 0 && is_exactly(m[wild().s], m[wild().X].rows); }
bool counts_cols(const Match& m) { return m[wild().X].cols > 0 && is_exactly(m[wild().s], m[wild().X].cols); }
bool counts_column(const Match& m) { return is_column(m) && counts_rows(m); }

bool is_in_short_remote_row(const Match& m, const Pattern& column) {
  const Facts &x = m[wild().X], &col = m[column];
  return x.remote && x.cols > 1 && x.cols <= 1000 && col.exact && col.integer() >= 1 && col.integer() <= x.cols;
}

// Overloaded names become the one operator that their arguments select.
std::vector<Rule> overloads() {
  const auto& [X, Y, s, i, j, k, d, a, b, none] = wild();
  return {
      {"", call("log", a), call("natural log", a)},         {"", call("log", a, s), call("log to a base", a, s)},
      {"", call("log", a, Y), call("log to a base", a, Y)}, {"", call("mean", X), call("mean of all", X)},
      {"", call("min", X), call("min of all", X)},          {"", call("max", X), call("max of all", X)},
      {"", call("min", a, s), call("min of two", a, s)},    {"", call("min", a, Y), call("min of two", a, Y)},
      {"", call("max", a, s), call("max of two", a, s)},    {"", call("max", a, Y), call("max of two", a, Y)},
      {"", call("x * log(y)", s, a), s * call("log", a)},   {"", call("x * log(y)", X, s), X * call("log", s)},
  };
}

std::vector<Rule> cell_algebra() {
  const auto& [X, Y, s, i, j, k, d, a, b, none] = wild();
  return {
      {"neutral-element", X * 1, X},
      {"neutral-element", 1 * X, X},
      {"neutral-element", X / 1, X},
      {"neutral-element", X + 0, X},
      {"neutral-element", X - 0, X},
      {"neutral-element", call("^", X, 1), X},
      {"square", call("^", X, 2), call("x ^ 2", X)},
      {"square", X * X, call("x ^ 2", X)},
      {"small-power", call("^", X, 3), call("x ^ 2", X) * X},
      {"small-power", call("^", X, 4), call("x ^ 2", call("x ^ 2", X))},
      {"small-power", call("^", X, -1), 1 / X},
      {"doubling", X * 2, X + X},
      {"add-scaled", X + once(s * Y), call("x + y * z", X, s, Y)},
      {"add-scaled", X + once(Y * s), call("x + y * z", X, s, Y)},
      {"add-scaled", once(s * Y) + X, call("x + y * z", X, s, Y), same_shape},
      {"subtract-scaled", X - once(s * Y), call("x - y * z", X, s, Y)},
      {"subtract-scaled", X - once(Y * s), call("x - y * z", X, s, Y)},
      {"one-minus-product", 1 - once(X * Y), call("1 - x * y", X, Y)},
      {"sigmoid", 1 / once(1 + once(call("exp", -X))), call("1 / (1 + exp(-x))", X)},
      {"sigmoid", 1 / once(once(call("exp", -X)) + 1), call("1 / (1 + exp(-x))", X)},
      {"proportion", X * once(1 - X), call("x * (1 - x)", X)},
      {"proportion", once(1 - X) * X, call("x * (1 - x)", X)},
      {"where-positive", once(X > 0) * Y, call("(x > 0) * y", X, Y)},
      {"where-positive", Y * once(X > 0), call("(x > 0) * y", X, Y), same_shape},
  };
}

std::vector<Rule> transposes() {
  const auto& [X, Y, s, i, j, k, d, a, b, none] = wild();
  std::vector<Rule> rules = {
      {"double-transpose", t(t(X)), X},
      {"transpose-of-one-cell", t(X), X, [](const Match& m) { return m[wild().X].has_shape(1, 1); }},
      {"transpose-into-product", matmul(t(X), Y), crossprod(X, Y)},
      {"transpose-into-product", matmul(X, t(Y)), tcrossprod(X, Y)},
      {"transpose-into-product", crossprod(X, t(Y)), call("t(x) %*% t(y)", X, Y)},
      {"transpose-of-product", t(once(tcrossprod(X, Y))), tcrossprod(Y, X)},
      {"aggregate-of-transpose", sum(t(X)), sum(X)},
      {"aggregate-of-transpose", call("rowSums", once(t(X))), t(call("colSums", X))},
      {"aggregate-of-transpose", call("colSums", once(t(X))), t(call("rowSums", X))},
  };
  // This is how R's users repeat a vector along the rows.
  for (const std::string_view op : {"+", "-", "*", "/"})
    rules.push_back({"double-transpose", t(once(call(op, t(X), Y))), call(op, X, t(Y)), has_cell_for_each_column});
  return rules;
}

// Where only part of a product is wanted, or a factor only scales or picks rows, the product is never formed.
std::vector<Rule> products() {
  const auto& [X, Y, s, i, j, k, d, a, b, none] = wild();
  return {
      {"trace-of-product", call("trace", once(matmul(X, Y))), sum(X * t(Y)), mirrored_shape},
      {"trace-of-product", call("trace", once(crossprod(X, Y))), sum(X * Y), same_shape},
      {"trace-of-product", call("trace", once(tcrossprod(X, Y))), sum(X * Y), same_shape},
      {"diagonal-of-product", diag(once(matmul(X, Y))), call("rowSums", X * t(Y)), mirrored_shape},
      {"diagonal-of-product", diag(once(crossprod(X, Y))), t(call("colSums", X * Y)), same_shape},
      {"diagonal-of-product", diag(once(tcrossprod(X, Y))), call("rowSums", X * Y), same_shape},
      {"sum-of-product", sum(matmul(X, Y)), call("sum(x %*% y)", X, Y),
       [](const Match& m) { return m[wild().X].rows > 1 && m[wild().Y].cols > 1; }},
      {"sum-of-product", sum(tcrossprod(X, Y)), call("sum(x %*% y)", X, t(Y)),
       [](const Match& m) { return m[wild().X].rows > 1 && m[wild().Y].rows > 1; }},
      {"scale-rows", matmul(once(diag(X)), Y), call("diag(x) %*% y", X, Y), is_column},
      {"select-rows", matmul(once(nonempty_rows(diag(X))), Y), call("removeEmpty(diag(x)) %*% y", X, Y), is_column},
      {"permute-rows", matmul(once(call("expand rows", X, a, b)), Y), call("expand(x) %*% y", X, Y, a, b)},
  };
}

std::vector<Rule> indexing() {
  const auto& [X, Y, s, i, j, k, d, a, b, none] = wild();
  return {
      {"index-everything", call("[]", X), X},
      {"index-everything", call("[]", X, 1, s, a, b), call("[]", X, none, none, a, b), counts_rows},
      {"index-everything", call("[]", X, a, b, 1, s), call("[]", X, a, b), counts_cols},
      {"unboxed-cells", call("[]", X, i, none, j), boxed(call("single cell", X, i, j))},
      {"unboxed-cells", call("[]", X, i), boxed(call("single cell", X, i, 1)), is_column},
      {"unboxed-cells", call("as.scalar", boxed(d)), d},
      {"unboxed-cells", call("as.double", boxed(d)), d},
      {"unboxed-cells", call("as.integer", boxed(d)), call("as.integer", d)},
      {"unboxed-cells", call("[]=", X, boxed(d), i, none, j), call("[]=", X, d, i, none, j)},
      {"unboxed-cells", call("[]=", X, boxed(d), i), call("[]=", X, d, i, none, 1), is_column},
      {"unboxed-cells", call("[]=", X, s, i), call("[]=", X, s, i, none, 1), is_column},
  };
}

// Each single cell of a distributed matrix costs a round of messages, and a short row costs no more. Reads of one row
// are then merged as common subexpressions. Local cells, sparse ones too, are cheaper than their row.
std::vector<Rule> index_vectorization() {
  const auto& [X, Y, s, i, j, k, d, a, b, none] = wild();
  const auto set = [](const Pattern& x, const Pattern& value, const Pattern& row, const Pattern& col) {
    return call("[]=", x, value, row, wild().none, col);
  };
  const Pattern row = call("[]", X, i);
  return {
      {"index-vectorization", call("single cell", X, i, j), call("single cell", row, 1, j),
       [](const Match& m) { return is_in_short_remote_row(m, wild().j); }},
      {"index-vectorization", set(once(set(X, s, i, j)), d, i, k), call("[]=", X, set(set(row, s, 1, j), d, 1, k), i),
       [](const Match& m) { return is_in_short_remote_row(m, wild().j) && is_in_short_remote_row(m, wild().k); }},
      {"index-vectorization", set(once(call("[]=", X, Y, i)), s, i, j), call("[]=", X, set(Y, s, 1, j), i),
       [](const Match& m) {
         return is_in_short_remote_row(m, wild().j) && m[wild().Y].has_shape(1, m[wild().X].cols);
       }},
  };
}

std::vector<Rule> tables() {
  const auto& [X, Y, s, i, j, k, d, a, b, none] = wild();
  const Pattern count = call("seq", 1, s);
  const auto nonzeros = [](const Pattern& x, const Pattern& length) {
    return nonempty_rows(call("matrix", x, length, 1));
  };
  const auto whole_matrices = [](const Match& m) {
    const auto is_length = [&](const Pattern& n, const Pattern& x) { return is_exactly(m[n], m[x].rows * m[x].cols); };
    return is_length(wild().i, wild().X) && is_length(wild().j, wild().Y);
  };
  return {
      {"table-as-expansion", call("table", count, X), call("expand rows", X), counts_column},
      {"table-as-expansion", call("table", count, X, i, j), call("expand rows", X, i, j), counts_column},
      {"table-as-expansion", call("table", X, count), call("expand columns", X), counts_column},
      {"table-as-expansion", call("table", X, count, i, j), call("expand columns", X, i, j), counts_column},
      {"table-of-non-zeros", call("table", once(nonzeros(X, i)), once(nonzeros(Y, j))),
       call("table of non-zeros", X, Y), whole_matrices},
  };
}

}  // namespace

const std::vector<Rule>& rules_for(const Operator& op) {
  static const auto* const by_operator = [] {
    auto* rules = new std::unordered_map<const Operator*, std::vector<Rule>>{{nullptr, {}}};
    for (const auto topic : {overloads, cell_algebra, transposes, products, indexing, index_vectorization, tables})
      for (Rule& rule : topic()) (*rules)[rule.from.op].push_back(std::move(rule));
    return rules;
  }();
  const auto found = by_operator->find(&op);
  return found != by_operator->end() ? found->second : by_operator->at(nullptr);
}

}  // namespace hoplop::hops
