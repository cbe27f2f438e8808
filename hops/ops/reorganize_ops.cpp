#include <algorithm>
#include <vector>

#include "hops/ops/arguments.hpp"
#include "hops/ops/groups.hpp"
#include "runtime/reorganize/lines.hpp"
#include "runtime/reorganize/reshape.hpp"
#include "runtime/reorganize/transpose.hpp"
#include "runtime/sort/order.hpp"

namespace hoplop::hops {
namespace {

Facts transpose_shape(Inputs in) {
  Facts facts = same_as<0>(in);
  std::swap(facts.rows, facts.cols);
  std::swap(facts.most_rows, facts.most_cols);
  if (facts.has_shape()) facts.sparse &= Matrix::prefers_sparse(facts.rows, facts.cols, facts.nonzeros);
  return facts;
}

template <bool lower>
Value triangle(Args& args) {
  return kernels::triangle_of(args.matrix(0), {lower, args.flag(1), args.flag(2)});
}

Facts triangle_shape(Inputs in) { return in[2].integer() == 1 ? same_as<0>(in) : dense_like<0>(in); }

Value order(Args& args) {
  const std::vector<Index> by = sort_columns(args);
  if (args.flag(3)) return kernels::to_row_numbers(kernels::row_order(args.matrix(0), by, args.flag(2)));
  return kernels::sort_rows(args.matrix(0), by, args.flag(2));
}

Facts order_shape(Inputs in) {
  Facts facts = in[3].integer() == 0 ? same_as<0>(in) : Facts::dense(in[0].rows, in[3].integer() == 1 ? 1 : unknown);
  facts.scratch_bytes = 32 * static_cast<double>(std::max<Index>(in[0].rows, 0));
  return facts;
}

Buffer<Index> kept_lines(const Args& args, bool of_rows) {
  const Matrix& x = args.matrix(0);
  if (!args.has(2)) return of_rows ? kernels::occupied_rows(x) : kernels::occupied_columns(x);
  const Matrix& select = args.matrix(2);
  if (!select.is_vector() || select.size() != (of_rows ? x.rows() : x.cols()))
    args.refuse(
        2, fmt::format("a vector with a cell for each {} of the {} target", of_rows ? "row" : "column", x.shape()));
  return kernels::occupied_cells(select);
}

Value remove_empty(Args& args) {
  const Matrix& x = args.matrix(0);
  const std::string& margin = args.text(1);
  const bool of_rows = margin == "rows";
  if (!of_rows && margin != "cols")
    throw Error(R"(the margin of removeEmpty must be "rows" or "cols", but it is "{}")", margin);
  if (of_rows && x.cols() == 1 && !args.has(2)) {
    Matrix cells = kernels::nonzero_cells(x);
    return cells.rows() > 0 || !args.flag(3) ? std::move(cells) : Matrix::zeros(1, 1);
  }
  const Buffer<Index> kept = kept_lines(args, of_rows);
  if (kept.empty() && args.flag(3)) return of_rows ? Matrix::zeros(1, x.cols()) : Matrix::zeros(x.rows(), 1);
  if (kept.size() == (of_rows ? x.rows() : x.cols()) && !x.writes_through()) return x;
  return of_rows ? kernels::pick_rows(x, kept) : kernels::pick_columns(x, kept);
}

Facts remove_empty_shape(Inputs in) {
  Facts facts = same_as<0>(in);
  const auto loosen = [](Index& size, Index& most) {
    if (size != unknown) most = std::max<Index>(size, 1);
    size = unknown;
  };
  const std::string margin = in[1].sample.is_string() ? in[1].sample.text() : "";
  if (margin != "cols") loosen(facts.rows, facts.most_rows);
  if (margin != "rows") loosen(facts.cols, facts.most_cols);
  return facts;
}

constexpr std::string_view triangle_signature = "(target: matrix, diag: bool = FALSE, values: bool = FALSE) -> matrix";

constexpr OpDef entries[] = {
    {.name = "t",
     .signature = "(X: matrix) -> matrix",
     .summary = "The transpose.",
     .shape = transpose_shape,
     .kernel = [](Args& args) { return Value(kernels::transpose(args.matrix(0))); },
     .takes_any_matrix = true},
    {.name = "rev",
     .signature = "(X: matrix) -> matrix",
     .summary = "The rows in reverse order.",
     .shape = same_as<0>,
     .kernel = [](Args& args) { return Value(kernels::reverse_rows(args.matrix(0))); },
     .takes_any_matrix = true},
    {.name = "roll",
     .signature = "(X: matrix, shift: int) -> matrix",
     .summary = "Moves each row down by `shift`, wrapping round.",
     .shape = same_as<0>,
     .kernel = [](Args& args) { return Value(kernels::roll_rows(args.matrix(0), args.integer(1))); }},
    {.name = "lower.tri",
     .signature = triangle_signature,
     .summary = "Ones, or the target's `values`, below the diagonal and with `diag` on it; zeros elsewhere.",
     .shape = triangle_shape,
     .kernel = triangle<true>},
    {.name = "upper.tri",
     .signature = triangle_signature,
     .summary = "Ones, or the target's `values`, above the diagonal and with `diag` on it; zeros elsewhere.",
     .shape = triangle_shape,
     .kernel = triangle<false>},
    {.name = "order",
     .signature = "(target: matrix, by: any = 1, decreasing: bool = FALSE, index.return: bool = FALSE) -> matrix",
     .summary = "The rows, or their numbers, sorted by one or several columns; ties keep their order, and NaN is "
                "the largest value.",
     .shape = order_shape,
     .kernel = order},
    {.name = "removeEmpty",
     .signature = "(target: matrix, margin: string, select: matrix = none, empty.return: bool = TRUE) -> matrix",
     .summary = "Drops the \"rows\" or \"cols\" that are all zero, or those where `select` is zero; if none is left, "
                "`empty.return` gives one of zeros.",
     .shape = remove_empty_shape,
     .kernel = remove_empty,
     .is_sized_by_data = true},
};

}  // namespace

std::vector<Index> sort_columns(const Args& args) {
  const Matrix& x = args.matrix(0);
  const Matrix by = args[1].is_matrix() ? args.matrix(1).dense() : Matrix::filled(1, 1, args.number(1));
  if (!by.is_vector() || by.size() == 0) args.refuse(1, "a column number or a vector of them");
  std::vector<Index> columns;
  for (const double cell : by.buffer()) {
    const Index column = truncate_to_integer(cell);
    if (column < 1 || column > x.cols()) throw Error("cannot order a {} matrix by column {}", x.shape(), cell);
    columns.push_back(column - 1);
  }
  return columns;
}

OpGroup reorganize_ops() { return {"Reorganizing", entries}; }

}  // namespace hoplop::hops
