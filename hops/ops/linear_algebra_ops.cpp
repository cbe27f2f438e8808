#include "hops/ops/groups.hpp"
#include "runtime/linear/householder.hpp"
#include "runtime/linear/solve.hpp"
#include "runtime/linear/spectral.hpp"
#include "runtime/linear/triangular.hpp"
#include "runtime/value/list.hpp"

namespace hoplop::hops {
namespace {

// LAPACK works on dense copies, and the results in a list have no facts of their own.
Facts with_copies(Facts result, const Facts& a, int copies) {
  result.scratch_bytes = copies * sizeof(double) * a.cells();
  return result;
}

template <int copies>
Facts square_result(Inputs in) {
  return with_copies(dense_like<0>(in), in[0], copies);
}

template <int copies>
Facts several_results(Inputs in) {
  return with_copies({.type = Facts::Type::List}, in[0], copies);
}

Value lu(Args& args) {
  const auto [permutation, lower, upper] = kernels::lu(args.matrix(0));
  return List({permutation, lower, upper});
}

Value qr(Args& args) {
  const auto [reflectors, triangle] = kernels::householder_qr(args.matrix(0));
  return List({reflectors, triangle});
}

Value eigen(Args& args) {
  const auto [values, vectors] = kernels::eigen(args.matrix(0));
  return List({values, vectors});
}

Value svd(Args& args) {
  const auto [left, values, right] = kernels::svd(args.matrix(0));
  return List({left, values, right});
}

constexpr OpDef entries[] = {
    {.name = "solve",
     .signature = "(A: matrix, b: matrix) -> matrix",
     .summary = "The `x` with `A %*% x = b`, for a square `A` and one or more columns `b`. Only an exactly singular "
                "`A` is an error.",
     .shape = [](Inputs in) { return with_copies(Facts::dense(in[0].cols, in[1].cols), in[0], 1); },
     .kernel = [](Args& args) -> Value { return kernels::solve(args.matrix(0), args.matrix(1)); }},
    {.name = "inv|inverse",
     .signature = "(A: matrix) -> matrix",
     .summary = "The inverse of a square matrix. Only an exactly singular one is an error.",
     .shape = dense_like<0>,
     .kernel = [](Args& args) -> Value { return kernels::inverse(args.matrix(0)); }},
    {.name = "det",
     .signature = "(A: matrix) -> double",
     .summary = "The determinant; exactly 0 if a pivot is below 1e-11 in magnitude.",
     .shape = [](Inputs in) { return with_copies(Facts::scalar(Facts::Type::Double), in[0], 1); },
     .kernel = [](Args& args) -> Value { return kernels::determinant(args.matrix(0)); }},
    {.name = "cholesky",
     .signature = "(A: matrix) -> matrix",
     .summary = "The lower triangular `L` with `A = L %*% t(L)`, for a symmetric, positive definite `A`.",
     .shape = square_result<1>,
     .kernel = [](Args& args) -> Value { return kernels::cholesky(args.matrix(0)); }},
    {.name = "lu",
     .signature = "(A: matrix) -> (P: matrix, L: matrix, U: matrix)",
     .summary = "A permutation and two triangles with `P %*% A = L %*% U`, for a square, regular `A`. "
                "`L` has ones on its diagonal.",
     .shape = several_results<2>,
     .kernel = lu},
    {.name = "qr",
     .signature = "(A: matrix) -> (H: matrix, R: matrix)",
     .summary = "The QR decomposition. `H` is not Q: each column `h` stands for the reflection "
                "`I - 2 * h %*% t(h) / sum(h ^ 2)`, and Q is their product from first to last.",
     .shape = several_results<3>,
     .kernel = qr},
    {.name = "eigen",
     .signature = "(A: matrix) -> (values: matrix, vectors: matrix)",
     .summary = "The eigenvalues as an ascending column, and their vectors as columns. For a symmetric `A` the vectors "
                "are orthonormal; otherwise only the real parts of the values are given.",
     .shape = several_results<3>,
     .kernel = eigen},
    {.name = "svd",
     .signature = "(A: matrix) -> (U: matrix, D: matrix, V: matrix)",
     .summary = "The thin singular value decomposition `A = U %*% D %*% t(V)`. `D` is a diagonal matrix that descends.",
     .shape = several_results<7>,
     .kernel = svd},
    {.name = "sqrtMatrixJava",
     .signature = "(A: matrix) -> matrix",
     .summary = "The symmetric `S` with `S %*% S = A`, for a symmetric, positive definite `A`.",
     .shape = square_result<3>,
     .kernel = [](Args& args) -> Value { return kernels::symmetric_root(args.matrix(0)); }},
};

}  // namespace

OpGroup linear_algebra_ops() { return {"Linear algebra", entries}; }

}  // namespace hoplop::hops
