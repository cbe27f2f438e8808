#include "hops/ops/groups.hpp"
#include "runtime/statistics/moments.hpp"

namespace hoplop::hops {
namespace {

template <Margin margin>
Facts aggregate_facts(Inputs in) {
  if (margin == Margin::All) return Facts::scalar(Facts::Type::Double);
  Facts facts = margin == Margin::Rows ? Facts::dense(in[0].rows, 1) : Facts::dense(1, in[0].cols);
  (margin == Margin::Rows ? facts.most_rows : facts.most_cols) =
      margin == Margin::Rows ? in[0].most_rows : in[0].most_cols;
  return facts;
}

template <Aggregation how, Margin margin>
constexpr OpDef aggregate(std::string_view name, std::string_view summary = "") {
  return {.name = name,
          .signature = margin == Margin::All ? "(X: matrix) -> double" : "(X: matrix) -> matrix",
          .summary = summary,
          .shape = aggregate_facts<margin>,
          .kernel = [](Args& args) -> Value {
            if (margin == Margin::All) return kernels::aggregate_all(how, args.matrix(0));
            return kernels::aggregate(how, margin, args.matrix(0));
          },
          .aggregate = AggregateRole{how, margin}};
}

Value mean(Args& args) {
  if (args.has(1)) return kernels::weighted_mean(args.matrix(0), args.matrix(1));
  return kernels::aggregate_all(Aggregation::Mean, args.matrix(0));
}

using enum Aggregation;
using enum Margin;

constexpr OpDef entries[] = {
    aggregate<Sum, All>("sum", "The sum of all cells, compensated for rounding."),
    aggregate<Sum, Rows>("rowSums", "The sum of each row."),
    aggregate<Sum, Cols>("colSums", "The sum of each column."),
    {.name = "mean|avg",
     .signature = "(X: matrix, weights: matrix = none) -> double",
     .summary = "The mean of all cells, or the weighted mean of a column.",
     .kernel = mean},
    aggregate<Mean, Rows>("rowMeans", "The mean of each row."),
    aggregate<Mean, Cols>("colMeans", "The mean of each column."),
    aggregate<Min, Rows>("rowMins", "The least cell of each row."),
    aggregate<Min, Cols>("colMins", "The least cell of each column."),
    aggregate<Max, Rows>("rowMaxs", "The greatest cell of each row."),
    aggregate<Max, Cols>("colMaxs", "The greatest cell of each column."),
    aggregate<Product, All>("prod", "The product of all cells."),
    aggregate<Product, Rows>("rowProds", "The product of each row."),
    aggregate<Product, Cols>("colProds", "The product of each column."),
    aggregate<Variance, All>("var", "The sample variance of all cells."),
    aggregate<Variance, Rows>("rowVars", "The sample variance of each row."),
    aggregate<Variance, Cols>("colVars", "The sample variance of each column."),
    aggregate<Deviation, All>("sd", "The sample standard deviation of all cells."),
    aggregate<Deviation, Rows>("rowSds", "The sample standard deviation of each row."),
    aggregate<Deviation, Cols>("colSds", "The sample standard deviation of each column."),
    aggregate<IndexOfMin, Rows>("rowIndexMin", "The last column that holds each row's least cell."),
    aggregate<IndexOfMax, Rows>("rowIndexMax", "The last column that holds each row's greatest cell."),

    // What mean, min and max become once their arguments are known.
    aggregate<Mean, All>("mean of all"),
    aggregate<Min, All>("min of all"),
    aggregate<Max, All>("max of all"),
};

}  // namespace

OpGroup aggregate_ops() { return {"Aggregates", entries}; }

}  // namespace hoplop::hops
