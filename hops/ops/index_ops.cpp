#include <algorithm>

#include "hops/ops/groups.hpp"
#include "runtime/reorganize/indexing.hpp"

namespace hoplop::hops {
namespace {

Index selected_size(Index size, const Facts& from, const Facts& to) {
  if (to.is_none()) return from.is_none() ? size : 1;
  const Index first = from.is_none() ? 1 : from.integer();
  return first < 1 || to.integer() < first ? unknown : to.integer() - first + 1;
}

Facts slice_shape(Inputs in) {
  const Facts& x = in[0];
  if (!x.is_matrix()) return {};
  Facts facts = Facts::matrix(selected_size(x.rows, in[1], in[2]), selected_size(x.cols, in[3], in[4]), x.nonzeros);
  facts.most_rows = x.rows != unknown ? x.rows : x.most_rows;
  facts.most_cols = x.cols != unknown ? x.cols : x.most_cols;
  facts.nonzeros = std::min(x.nonzeros, facts.cells());
  facts.sparse = x.sparse && (!facts.has_shape() || Matrix::prefers_sparse(facts.rows, facts.cols, 0));
  return facts;
}

Facts assign_shape(Inputs in) {
  const Facts &x = in[0], &value = in[1];
  if (!x.is_matrix()) return {};
  if (!x.sparse) return dense_like<0>(in);
  const Facts region = Facts::dense(selected_size(x.rows, in[2], in[3]), selected_size(x.cols, in[4], in[5]));
  return Facts::matrix(x.rows, x.cols, x.nonzeros + std::min(x.cells(), region.cells()) * value.density());
}

const Matrix& indexed_matrix(const Args& args) {
  if (!args[0].is_matrix())
    throw Error("only a matrix, a frame or a list can be indexed, but this is {}", describe(args[0]));
  return args[0].matrix();
}

Value slice(Args& args) {
  const Matrix& x = indexed_matrix(args);
  return kernels::slice(x, region_of(x.rows(), x.cols(), args, 1));
}

Value assign(Args& args) {
  const Matrix& x = indexed_matrix(args);
  const Region region = region_of(x.rows(), x.cols(), args, 2);
  if (args[1].is_number()) return kernels::assign(args.take_matrix(0), region, args[1].number());
  if (!args[1].is_matrix()) throw Error("the cells of a matrix are numbers, so they cannot hold {}", describe(args[1]));
  return kernels::assign(args.take_matrix(0), region, args[1].matrix());
}

constexpr OpDef entries[] = {
    {.name = "[]",
     .signature = "(X: matrix, row_from: int = none, row_to: int = none, col_from: int = none, col_to: int = none)"
                  " -> any",
     .summary = "`X[rows, cols]` is the matrix of those cells; each slot is empty, a position or a range `i:j`.",
     .shape = slice_shape,
     .kernel = slice},
    {.name = "[]=",
     .signature = "(X: matrix, value: any, row_from: int = none, row_to: int = none, col_from: int = none,"
                  " col_to: int = none) -> any",
     .summary = "`X[rows, cols] = value` sets those cells to a matrix of their shape, or all to one number.",
     .shape = assign_shape,
     .kernel = assign},
};

}  // namespace

OpGroup index_ops() { return {"Indexing", entries}; }

}  // namespace hoplop::hops
