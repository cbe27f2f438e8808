#include "hops/ops/cell_ops.hpp"

#include <algorithm>
#include <array>

#include "hops/ops/groups.hpp"
#include "runtime/cell/cellwise.hpp"
#include "runtime/cell/scalar.hpp"
#include "runtime/text/number_text.hpp"

namespace hoplop::hops {
namespace {

Value evaluate(CellOp op, std::span<Value> operands) {
  bool has_matrix = false;
  for (const Value& x : operands) {
    if (!x.is_scalar() && !x.is_matrix()) throw Error("'{}' cannot be applied to {}", info(op).spelling, describe(x));
    has_matrix |= x.is_matrix();
  }
  if (!has_matrix) return apply_to_scalars(op, operands);
  // SystemDS's bandit multiplies by cells of a frame of texts.
  for (Value& x : operands)
    if (op == CellOp::Multiply && x.is_string())
      if (const std::optional<double> number = parse_double(x.text())) x = *number;
  return kernels::cellwise(op, operands);
}

Value evaluate(CellOp op, Value x, Value y) {
  std::array operands = {std::move(x), std::move(y)};
  return evaluate(op, operands);
}

template <CellOp op>
constexpr OpDef cell(std::string_view summary, std::string_view name = info(op).spelling) {
  constexpr std::array signatures = {"(x: any) -> any", "(x: any, y: any) -> any",
                                     "(test: any, yes: any, no: any) -> any"};
  return {.name = name,
          .signature = signatures[info(op).operands - 1],
          .summary = summary,
          .shape = [](Inputs in) { return cell_facts(op, in); },
          .kernel = [](Args& args) { return evaluate(op, args.values()); },
          .cell = op};
}

Value logarithm(Args& args) {
  return args.has(1) ? evaluate(CellOp::LogBase, args.values()) : evaluate(CellOp::Log, args.values().first(1));
}

// Zero wins over an infinite logarithm only between matrices.
Value times_log(Args& args) {
  if (args[0].is_matrix() && args[1].is_matrix()) return kernels::cellwise(CellOp::TimesLog, args.values());
  return evaluate(CellOp::Multiply, args.take(0), evaluate(CellOp::Log, args.values().last(1)));
}

template <CellOp op, Aggregation how>
Value extreme(Args& args) {
  if (!args.has(1)) return args[0].is_number() ? args[0].number() : kernels::aggregate_all(how, args.matrix(0));
  if (args.size() == 2) return evaluate(op, args.values());
  Value result = args[0].is_number() ? Value(args[0].number()) : args.take(0);
  for (std::size_t i = 1; i < args.size(); ++i) {
    if (result.is_matrix() && args[i].is_matrix() && !result.matrix().same_shape(args[i].matrix()))
      throw Error("the matrices in {} of three or more arguments must have one shape, but they are {} and {}",
                  args.name(), result.matrix().shape(), args[i].matrix().shape());
    result = evaluate(op, std::move(result), args.take(i));
  }
  return result;
}

template <CellOp op>
Facts extreme_facts(Inputs in) {
  if (in[1].is_none()) return Facts::scalar(Facts::Type::Double);
  Facts result = in.size() > 2 && in[0].is_scalar() ? Facts::scalar(Facts::Type::Double) : in[0];
  for (const Facts& next : in.subspan(1)) result = cell_facts(op, std::array{result, next});
  return result;
}

CellOp spelled_op(const Args& args) {
  const std::optional<CellOp> op = cell_op_spelled(args.text(2));
  if (!op) throw Error("{} does not know the operator \"{}\"", args.name(), args.text(2));
  return *op;
}

// Scripts write NaN as a pattern both bare and in quotes.
Value replace(Args& args) {
  std::array<Value, 3> operands = {args.take_matrix(0), spelled_number(args, 1), spelled_number(args, 2)};
  return kernels::cellwise(CellOp::Replace, operands);
}

Facts outer_facts(Inputs in) {
  constexpr Index most_dense_codes = 24;  // So few are cheaper to fuse than to store sparse.
  const bool one_hot =
      in[1].rows == 1 && in[1].cols > most_dense_codes && in[2].sample.is_string() && in[2].sample.text() == "==";
  Facts facts = Facts::dense(in[0].rows, in[1].cols);
  facts.sparse =
      one_hot && facts.has_shape() && Matrix::prefers_sparse(facts.rows, facts.cols, static_cast<double>(facts.rows));
  return facts;
}

using enum CellOp;

constexpr OpDef entries[] = {
    cell<Add>("Adds numbers or cells, or joins text."),
    cell<Subtract>("Subtracts."),
    cell<Multiply>("Multiplies cell by cell."),
    cell<Divide>("Divides; the result is always a double."),
    cell<Power>("Raises to a power."),
    cell<Modulus>("The remainder, with the sign of x."),
    cell<IntegerDivide>("The quotient, cut toward zero."),
    cell<Less>("Compares."),
    cell<LessEqual>("Compares."),
    cell<Greater>("Compares."),
    cell<GreaterEqual>("Compares."),
    cell<Equal>("Compares."),
    cell<NotEqual>("Compares."),
    cell<And>("Whether both are not zero."),
    cell<Or>("Whether either is not zero."),
    cell<Not>("Whether x is zero."),
    cell<Negate>("Changes the sign."),
    cell<Copy>("The number itself."),
    cell<Xor>("Whether exactly one of the two is not zero."),
    cell<Abs>("The absolute value."),
    cell<Sign>("-1, 0 or 1."),
    cell<Round>("The nearest whole number; halves go up."),
    cell<Floor>("Rounds down."),
    cell<Ceil>("Rounds up.", "ceil|ceiling"),
    cell<Sqrt>("The square root."),
    cell<Exp>("e to the power x."),
    cell<Sin>("The sine of radians."),
    cell<Cos>("The cosine of radians."),
    cell<Tan>("The tangent of radians."),
    cell<Asin>("The inverse sine."),
    cell<Acos>("The inverse cosine."),
    cell<Atan>("The inverse tangent."),
    cell<Sinh>("The hyperbolic sine."),
    cell<Cosh>("The hyperbolic cosine."),
    cell<Tanh>("The hyperbolic tangent."),
    cell<IsNan>("1 where x is NaN, and 0 elsewhere.", "is.nan|isNaN|is.na|isNA"),
    cell<IsInfinite>("1 where x is infinite, and 0 elsewhere.", "is.infinite|isInf"),
    cell<BitAnd>("The bitwise and of 32-bit integers."),
    cell<BitOr>("The bitwise or of 32-bit integers."),
    cell<BitXor>("The bitwise exclusive or of 32-bit integers."),
    cell<ShiftLeft>("Shifts a 32-bit integer left by y bits."),
    cell<ShiftRight>("Shifts a 32-bit integer right by y bits, keeping its sign."),
    cell<IfElse>("yes where test is not zero, and no elsewhere."),
    {.name = "log",
     .signature = "(x: any, base: any = none) -> any",
     .summary = "The natural logarithm, or that to a base.",
     .shape = [](Inputs in) { return in[1].is_none() ? cell_facts(Log, in.first(1)) : cell_facts(LogBase, in); },
     .kernel = logarithm},
    {.name = "min|pmin",
     .signature = "(x: any, y: any = none, ...) -> any",
     .summary = "The least cell of one matrix, or the least of several arguments cell by cell.",
     .shape = extreme_facts<Min>,
     .kernel = extreme<Min, Aggregation::Min>},
    {.name = "max|pmax",
     .signature = "(x: any, y: any = none, ...) -> any",
     .summary = "The greatest cell of one matrix, or the greatest of several arguments cell by cell.",
     .shape = extreme_facts<Max>,
     .kernel = extreme<Max, Aggregation::Max>},
    {.name = "replace",
     .signature = "(target: any, pattern: scalar, replacement: scalar) -> any",
     .summary = "Replaces the cells that equal the pattern; NaN matches NaN.",
     .shape = [](Inputs in) { return cell_facts(Replace, in); },
     .kernel = replace,
     .cell = Replace},
    {.name = "outer",
     .signature = "(column: matrix, row: matrix, op: string) -> matrix",
     .summary = "Cell (i, j) is `column[i] op row[j]`.",
     .shape = outer_facts,
     .kernel = [](Args& args) -> Value { return kernels::outer(spelled_op(args), args.matrix(0), args.matrix(1)); }},
    {.name = "ppred",
     .signature = "(x: any, y: any, op: string) -> any",
     .summary = "The old spelling of `x op y`.",
     .shape = [](Inputs in) { return in[0].is_matrix() ? dense_like<0>(in) : Facts{}; },
     .kernel = [](Args& args) { return evaluate(spelled_op(args), args.values().first(2)); }},

    // The compiler and the optimizer make these.
    {.name = info(TimesLog).spelling,
     .signature = "(x: any, y: any) -> any",
     .shape = [](Inputs in) { return cell_facts(TimesLog, in); },
     .kernel = times_log,
     .cell = TimesLog},
    cell<Log>("", "natural log"),
    cell<LogBase>(""),
    cell<Min>("", "min of two"),
    cell<Max>("", "max of two"),
    cell<Square>(""),
    cell<Sigmoid>(""),
    cell<Proportion>(""),
    cell<OneMinusProduct>(""),
    cell<WherePositive>(""),
    cell<AddProduct>(""),
    cell<SubtractProduct>(""),
};

}  // namespace

double spelled_number(const Args& args, std::size_t i) {
  const std::optional<double> spelled = args[i].is_string() ? parse_double(args[i].text()) : std::nullopt;
  return spelled ? *spelled : args.number(i);
}

std::optional<CellOp> cell_op_spelled(std::string_view text) {
  if (text == "&&" || text == "||") return text == "&&" ? And : Or;
  if (text == "log") return LogBase;
  for (CellOp op = Add; op <= ShiftRight; op = static_cast<CellOp>(static_cast<int>(op) + 1))
    if (info(op).spelling == text) return op;
  return std::nullopt;
}

OpGroup cell_ops() { return {"Cell by cell", entries}; }

}  // namespace hoplop::hops
