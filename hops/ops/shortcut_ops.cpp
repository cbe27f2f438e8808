#include "hops/ops/shortcut_ops.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "hops/ops/groups.hpp"
#include "hops/ops/table.hpp"

#include "runtime/cell/cellwise.hpp"
#include "runtime/matrix/density.hpp"
#include "runtime/reorganize/lines.hpp"

// The operators that rewrites put in place of costlier expressions. Most are shortcuts that hold for finite cells
// only, and otherwise compute the expression as the script wrote it.
namespace hoplop::hops {
namespace {

// Another operator, with defaults for the arguments that are left out.
Value call(std::string_view name, std::vector<Value> arguments) {
  const Operator& op = get_operator(name);
  op.signature().add_defaults(arguments);
  return op.call(arguments);
}

Value cell(Args& args) {
  std::array<Value, 5> bounds = {args.take(0), args[1], {}, args[2], {}};
  static const Operator& index = get_operator("[]");
  return index.call(bounds).matrix().at(0, 0);
}

// The arguments are the result of a reordered chain of products, the order as written, and the factors. In that
// postfix text, x stands for the next factor, t for its transpose, and * multiplies.
Value unless_not_finite(Args& args) {
  if (reordered_chain_holds(args, [](const Matrix& x) { return x.local().range(); })) return args.take(0);
  std::vector<std::pair<Matrix, bool>> stack;
  std::size_t next = 2;
  for (const char code : args.text(1)) {
    if (code != '*') {
      stack.emplace_back(args.matrix(next++).local(), code == 't');
      continue;
    }
    const auto right = std::move(stack.back());
    stack.pop_back();
    stack.back() = {kernels::product(stack.back().first, right.first, {stack.back().second, right.second}), false};
  }
  return stack.back().first;
}

Value sum_of_product(Args& args) {
  const Matrix &x = args.matrix(0), &y = args.matrix(1);
  if (x.cols() == y.rows()) {
    const Matrix columns = kernels::aggregate(Aggregation::Sum, Margin::Cols, x).reshaped_view(x.cols(), 1);
    const Matrix terms =
        kernels::cellwise(CellOp::Multiply, columns, kernels::aggregate(Aggregation::Sum, Margin::Rows, y));
    const double sum = kernels::aggregate_all(Aggregation::Sum, terms);

    const double magnitude = kernels::aggregate_all(Aggregation::Sum, kernels::cellwise(CellOp::Abs, terms));
    if (sum_of_terms_holds(sum, magnitude)) return sum;
  }
  return kernels::aggregate_all(Aggregation::Sum, kernels::product(x, y));
}

// In a product, the zeros of the left factor would turn any other cell of y into NaN.
bool rows_can_be_scaled(const Matrix& scale, const Matrix& y) {
  return scale.rows() == y.rows() && y.rows() > 0 && y.range().is_finite() && scale.range().is_finite();
}

Value scale_rows(Args& args) {
  if (!rows_can_be_scaled(args.matrix(0), args.matrix(1))) return call("%*%", {call("diag", {args[0]}), args[1]});
  return kernels::cellwise(CellOp::Multiply, args.take(1), args[0]);
}

Value select_rows(Args& args) {
  if (!rows_can_be_scaled(args.matrix(0), args.matrix(1)))
    return call("%*%", {call("removeEmpty", {call("diag", {args[0]}), "rows"}), args[1]});
  return kernels::cellwise(CellOp::Multiply, call("removeEmpty", {args[1], "rows", args[0]}),
                           call("removeEmpty", {args[0], "rows"}));
}

// Whether `table(seq(1, n), labels, rows, cols)` has one 1 in each row, and a column for each row of y.
bool picks_one_row_each(const Args& args) {
  const Matrix &labels = args.matrix(0), &y = args.matrix(1);
  if (labels.cols() != 1 || labels.rows() == 0 || !labels.is_dense()) return false;
  const Range range = labels.range();
  const Index largest = truncate_to_integer(range.max);
  const auto is_size = [&](std::size_t i, Index size) { return args[i].is_number() && args.integer(i) == size; };
  return !range.has_nan && range.min >= 1 && largest <= y.rows() &&
         (args.has(2) || args.has(3) ? is_size(2, labels.rows()) && is_size(3, y.rows()) : largest == y.rows());
}

// Rows are copied instead of multiplied by 1.
Value permute_rows(Args& args) {
  const Matrix &labels = args.matrix(0), &y = args.matrix(1);
  if (!picks_one_row_each(args) || !y.range().is_finite())
    return kernels::product(call("expand rows", {args[0], args[2], args[3]}).matrix(), y);
  return kernels::pick_labelled_rows(y, labels);
}

Facts picked_rows_facts(Index rows, const Facts& y) {
  Facts facts = Facts::dense(rows, y.cols);
  facts.sparse = y.sparse;
  return facts;
}

Facts select_rows_facts(Inputs in) {
  Facts facts = picked_rows_facts(unknown, in[1]);
  facts.most_rows = in[1].rows == 0 ? 1 : in[1].rows;
  return facts;
}

constexpr OpDef entries[] = {
    {.name = "single cell", .signature = "(X: matrix, row: int, col: int) -> double", .kernel = cell},
    {.name = "sparse if nearly empty",
     .signature = "(X: matrix, expected_nonzeros: double) -> matrix",
     .shape =
         [](Inputs in) {
           return Facts::matrix(in[0].rows, in[0].cols, in[1].sample.is_number() ? in[1].sample.number() : infinity);
         },
     .kernel = [](Args& args) -> Value {
       return nonzeros_if_nearly_empty(args.matrix(0)) ? args.matrix(0).sparse() : args.matrix(0);
     },
     .takes_any_matrix = true},
    {.name = "unless not finite",
     .signature = "(result: matrix, order: string, ...) -> matrix",
     .shape = same_as<0>,
     .kernel = unless_not_finite},
    {.name = "sum(x %*% y)", .signature = "(x: matrix, y: matrix) -> double", .kernel = sum_of_product},
    {.name = "diag(x) %*% y",
     .signature = "(x: matrix, y: matrix) -> matrix",
     .shape = same_as<1>,
     .kernel = scale_rows},
    {.name = "removeEmpty(diag(x)) %*% y",
     .signature = "(x: matrix, y: matrix) -> matrix",
     .shape = select_rows_facts,
     .kernel = select_rows},
    {.name = "expand(x) %*% y",
     .signature = "(x: matrix, y: matrix, rows: int = none, cols: int = none) -> matrix",
     .shape = [](Inputs in) { return picked_rows_facts(in[2].is_none() ? in[0].rows : in[2].integer(), in[1]); },
     .kernel = permute_rows},
};

}  // namespace

bool reordered_chain_holds(const Args& args, FunctionRef<Range(const Matrix&)> range_of) {
  const auto is_tiny = [&](const Value& factor) {
    const Range cells = range_of(factor.matrix());
    const double largest = std::max(cells.max, -cells.min);
    return largest > 0 && largest < 1e-60;
  };
  const Range range = range_of(args.matrix(0));
  const bool may_have_underflowed = range.has_zero && std::ranges::any_of(args.values().subspan(2), is_tiny);
  return range.is_finite() && !may_have_underflowed;
}

// Terms that cancel may be exact in the product's own order.
bool sum_of_terms_holds(double sum, double magnitude) {
  return std::isfinite(magnitude) && std::abs(sum) >= 1e-4 * magnitude;
}

OpGroup shortcut_ops() { return {"Shortcuts", entries}; }

}  // namespace hoplop::hops
