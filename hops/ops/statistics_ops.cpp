#include "hops/ops/groups.hpp"
#include "runtime/cell/aggregate.hpp"
#include "runtime/reorganize/reshape.hpp"
#include "runtime/statistics/moments.hpp"
#include "runtime/statistics/quantiles.hpp"

namespace hoplop::hops {
namespace {

// Argument `i`, which must be a column as long as the first.
const Matrix& column(const Args& args, std::size_t i) {
  const Matrix& x = args.matrix(i);
  if (x.cols() != 1) args.refuse(i, "a column");
  if (!x.same_shape(args.matrix(0))) args.refuse(i, fmt::format("{}, as the first is", args.matrix(0).shape()));
  return x;
}

const Matrix* optional_column(const Args& args, std::size_t i) { return args.has(i) ? &column(args, i) : nullptr; }

// In (x [, w], last) the weights, when they are left out, give their place to the last argument.
std::size_t last_of(const Args& args) { return args.has(1) && !args.has(2) ? 1 : 2; }
const Matrix* middle_weights(const Args& args) { return args.has(2) ? optional_column(args, 1) : nullptr; }
const Facts& last_of(Inputs in) { return in[in[2].is_none() ? 1 : 2]; }

Value moment(Args& args) {
  const Index order = args.integer(last_of(args));
  if (order != 0 && (order < 2 || order > 4))
    throw Error("the order of a moment must be 2, 3 or 4, or 0 for the mean, but it is {}", order);
  const kernels::Moments moments = kernels::moments_of(column(args, 0), middle_weights(args));
  return order == 0 ? moments.mean() : moments.central(static_cast<int>(order));
}

Value covariance(Args& args) {
  const Matrix& x = column(args, 0);
  return kernels::comoment_of(x, column(args, 1), optional_column(args, 2)).covariance();
}

Value quantile(Args& args) {
  const kernels::RankedColumn ranked{column(args, 0), middle_weights(args)};
  const std::size_t p = last_of(args);
  if (!args[p].is_matrix()) return ranked.quantile(args.number(p));
  if (args.matrix(p).cols() != 1)
    throw Error("quantile needs a column of probabilities, but got {}", describe(args[p]));
  return ranked.quantiles(args.matrix(p));
}

Facts quantile_shape(Inputs in) {
  const Facts& p = last_of(in);
  if (p.is_matrix()) return Facts::dense(p.rows, 1);
  return p.is_scalar() ? Facts::scalar(Facts::Type::Double) : Facts{};
}

Value inter_quantile(Args& args) {
  return kernels::RankedColumn{column(args, 0), middle_weights(args)}.inter_quantile(args.number(last_of(args)));
}

Facts inter_quantile_shape(Inputs in) {
  Facts facts = Facts::dense(unknown, 1);
  if (in[2].is_none()) facts.most_rows = in[0].rows;
  return facts;
}

kernels::RankedColumn ranked(const Args& args) { return {column(args, 0), optional_column(args, 1)}; }

Value trace(Args& args) {
  const Matrix& x = args.matrix(0);
  if (x.rows() != x.cols()) args.refuse(0, "a square matrix");
  return kernels::aggregate_all(Aggregation::Sum, kernels::diagonal_of(x));
}

constexpr OpDef entries[] = {
    {.name = "moment|centralMoment",
     .signature = "(x: matrix, w: any = none, k: int = none) -> double",
     .summary = "`moment(x, k)` or `moment(x, w, k)`: the central moment of order 2, 3 or 4, divided by the total "
                "weight.",
     .kernel = moment},
    {.name = "cov",
     .signature = "(x: matrix, y: matrix, w: matrix = none) -> double",
     .summary = "The sample covariance of two columns, with frequencies `w`.",
     .kernel = covariance},
    {.name = "quantile",
     .signature = "(x: matrix, w: any = none, p: any = none) -> any",
     .summary = "`quantile(x, p)` or `quantile(x, w, p)`: the value below which lies the share `p` of a column, or a "
                "column of them for a column `p`.",
     .shape = quantile_shape,
     .kernel = quantile},
    {.name = "median",
     .signature = "(x: matrix, w: matrix = none) -> double",
     .summary = "The median of a column, with frequencies `w`.",
     .kernel = [](Args& args) { return Value(ranked(args).quantile(0.5)); }},
    {.name = "interQuartileMean",
     .signature = "(x: matrix, w: matrix = none) -> double",
     .summary = "The mean of the middle half of a column, with frequencies `w`.",
     .kernel = [](Args& args) { return Value(ranked(args).inter_quartile_mean()); }},
    {.name = "interQuantile",
     .signature = "(x: matrix, w: any = none, p: number = none) -> matrix",
     .summary = "`interQuantile(x, p)` or `interQuantile(x, w, p)`: the sorted column without the share `p` at each "
                "end.",
     .shape = inter_quantile_shape,
     .kernel = inter_quantile},
    {.name = "trace|tr",
     .signature = "(X: matrix) -> double",
     .summary = "The sum of the diagonal of a square matrix.",
     .kernel = trace},
};

}  // namespace

OpGroup statistics_ops() { return {"Statistics", entries}; }

}  // namespace hoplop::hops
