#include <algorithm>

#include "hops/ops/groups.hpp"
#include "runtime/product/product.hpp"

namespace hoplop::hops {
namespace {

template <bool left, bool right>
Facts product_facts(Inputs in) {
  const Facts &a = in[0], &b = in[1];
  Facts result = Facts::dense(left ? a.cols : a.rows, right ? b.rows : b.cols);
  result.most_rows = left ? a.most_cols : a.most_rows;
  result.most_cols = right ? b.most_rows : b.most_cols;
  if (!a.sparse || !b.sparse || !a.has_shape() || !b.has_shape()) return result;
  // At worst, each non-zero of one side meets a whole line of the other. The format follows the usual case instead.
  const auto rows = static_cast<double>(result.rows), cols = static_cast<double>(result.cols);
  const auto inner = static_cast<double>(left ? a.rows : a.cols);
  result.nonzeros = std::min(1.0, a.density() * inner) * std::min(1.0, b.density() * inner) * rows * cols;
  result.sparse = Matrix::prefers_sparse(result.rows, result.cols, a.density() * b.density() * inner * rows * cols);
  return result;
}

template <bool left, bool right>
constexpr OpDef product(std::string_view name, std::string_view summary = "") {
  return {.name = name,
          .signature = "(x: matrix, y: matrix) -> matrix",
          .summary = summary,
          .shape = product_facts<left, right>,
          .kernel = [](Args& args) -> Value {
            return kernels::product(args.matrix(0), args.matrix(1), {left, right});
          },
          .product = kernels::Transposed{left, right}};
}

constexpr OpDef entries[] = {
    product<false, false>("%*%", "The matrix product."),
    product<true, false>("t(x) %*% y"),
    product<false, true>("x %*% t(y)"),
    product<true, true>("t(x) %*% t(y)"),
};

}  // namespace

OpGroup product_ops() { return {"Products", entries}; }

}  // namespace hoplop::hops
