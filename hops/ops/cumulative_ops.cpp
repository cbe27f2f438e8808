#include "hops/ops/groups.hpp"
#include "runtime/statistics/cumulative.hpp"

namespace hoplop::hops {
namespace {

template <Aggregation how>
constexpr OpDef running(std::string_view name, std::string_view summary) {
  return {.name = name,
          .signature = "(X: matrix) -> matrix",
          .summary = summary,
          .shape = dense_like<0>,
          .kernel = [](Args& args) { return Value(kernels::cumulate(how, args.take_matrix(0))); }};
}

Value sum_product(Args& args) {
  if (args.matrix(0).cols() != 2) args.refuse(0, "a matrix with two columns");
  return kernels::cumulative_sum_product(args.matrix(0));
}

constexpr OpDef entries[] = {
    running<Aggregation::Sum>("cumsum", "The running sum down each column."),
    running<Aggregation::Product>("cumprod", "The running product down each column."),
    running<Aggregation::Min>("cummin", "The running minimum down each column."),
    running<Aggregation::Max>("cummax", "The running maximum down each column."),
    {.name = "rowcumsum",
     .signature = "(X: matrix) -> matrix",
     .summary = "The running sum along each row.",
     .shape = dense_like<0>,
     .kernel = [](Args& args) { return Value(kernels::cumulative_row_sums(args.take_matrix(0))); }},
    {.name = "cumsumprod",
     .signature = "(X: matrix) -> matrix",
     .summary = "The column `y[i] = X[i, 1] + X[i, 2] * y[i - 1]`, starting from 0.",
     .shape = [](Inputs in) { return Facts::dense(in[0].rows, 1); },
     .kernel = sum_product},
};

}  // namespace

OpGroup cumulative_ops() { return {"Cumulative aggregates", entries}; }

}  // namespace hoplop::hops
