#include <algorithm>
#include <cctype>

#include "hops/ops/arguments.hpp"
#include "hops/ops/groups.hpp"
#include "runtime/io/numbers.hpp"
#include "runtime/matrix/sequence.hpp"
#include "runtime/reorganize/lines.hpp"
#include "runtime/reorganize/transpose.hpp"
#include "runtime/statistics/distinct.hpp"
#include "runtime/statistics/grouped.hpp"
#include "runtime/statistics/matching.hpp"
#include "runtime/statistics/table.hpp"
#include "runtime/value/list.hpp"

namespace hoplop::hops {
namespace {

// -1 stands for a size that is not given.
std::optional<Index> optional_size(const Args& args, std::size_t i) {
  return args.has(i) && args.integer(i) != -1 ? std::optional(args.integer(i)) : std::nullopt;
}

const Value& numbers(const Args& args, std::size_t i) {
  if (!args[i].is_matrix() && !args[i].is_number()) args.refuse(i, "a matrix or a number");
  return args[i];
}

Value table(Args& args) {
  const TableArguments given = table_arguments(args);
  return kernels::table(given.row_labels, given.col_labels, given.weights, given.size);
}

Facts sized_table_shape(Index rows, Index cols, double entries) {
  Facts facts = Facts::matrix(rows, cols, entries < infinity ? entries : unknown);
  if (facts.sparse || !facts.has_shape()) facts.scratch_bytes = 16 * entries;
  return facts;
}

Facts table_shape(Inputs in) {
  const std::size_t size = !in[3].is_none() && in[4].is_none() ? 2 : 3;
  const double entries = in[in[0].is_matrix() ? 0 : 1].cells();
  const auto length = [&](std::size_t i) {
    return in[size + i].is_none() && entries > 0 ? in[i].integer() : in[size + i].integer();
  };
  return sized_table_shape(length(0), length(1), entries);
}

Value expand_columns(Args& args) {
  const Matrix& labels = args.matrix(0);
  const kernels::TableSize size = table_size(args, 1);
  if (labels.cols() == 1 && labels.rows() > 0 && !labels.range().has_nan)
    return kernels::transpose(kernels::one_hot(labels, {size.cols, size.rows}));
  return kernels::table(labels, Sequence::between(1, static_cast<double>(labels.rows()), 1)->to_column(), 1, size);
}

template <bool by_row>
Facts expand_shape(Inputs in) {
  const auto length = [&](const Facts& given, bool is_sequence) {
    return given.is_none() && is_sequence ? in[0].rows : given.integer();
  };
  return Facts::matrix(length(in[1], by_row), length(in[2], !by_row), static_cast<double>(in[0].rows));
}

Value table_of_nonzeros(Args& args) {
  const auto labels = [&](std::size_t i) {
    const Matrix cells = kernels::nonzero_cells(args.matrix(i));
    return cells.rows() > 0 ? cells : Matrix::zeros(1, 1);
  };
  return kernels::table(labels(0), labels(1), 1, {});
}

kernels::GroupStatistic group_statistic(const std::string& name) {
  using enum kernels::GroupStatistic;
  constexpr std::pair<std::string_view, kernels::GroupStatistic> statistics[] = {
      {"sum", Sum}, {"count", Count}, {"mean", Mean}, {"variance", Variance}, {"centralmoment", CentralMoment},
      {"min", Min}, {"max", Max}};
  const auto is_spelled = [&](std::string_view lower) {
    return std::ranges::equal(name, lower, [](unsigned char a, char b) { return std::tolower(a) == b; });
  };
  for (const auto& [spelling, statistic] : statistics)
    if (is_spelled(spelling)) return statistic;
  throw Error("aggregate has no fn \"{}\": use sum, count, mean, variance, centralmoment, min or max", name);
}

int moment_order(const Args& args, std::size_t i) {
  const double order = args[i].is_string() ? parse_number(args.text(i)).value_or(0) : args.number(i);
  if (order != 2 && order != 3 && order != 4) throw Error("the order of a central moment must be 2, 3 or 4");
  return static_cast<int>(order);
}

Value aggregate(Args& args) {
  const Matrix x = has_lying_target(args) ? kernels::transpose(args.matrix(0)) : args.matrix(0);
  const kernels::GroupQuery query = group_query(args, x);
  return kernels::aggregate_groups(x, args.matrix(1), args.has(3) ? &args.matrix(3) : nullptr, query);
}

Margin direction(std::string_view name) {
  if (name == "rc") return Margin::All;
  if (name == "r") return Margin::Rows;
  if (name == "c") return Margin::Cols;
  throw Error(R"(dir must be "rc", "r" or "c", but it is "{}")", name);
}

Matrix along(Margin margin, const Matrix& x, Matrix (*in_rows)(const Matrix&)) {
  return margin == Margin::Rows ? in_rows(x) : kernels::transpose(in_rows(kernels::transpose(x)));
}

Value count_distinct(Args& args) {
  const Margin margin = direction(args.text(1));
  if (margin == Margin::All) return kernels::count_distinct(args.matrix(0));
  return along(margin, args.matrix(0), kernels::count_distinct_in_rows);
}

Facts count_distinct_shape(Inputs in) {
  if (!in[1].exact || !in[1].sample.is_string()) return {};
  const std::string& dir = in[1].sample.text();
  if (dir == "rc") return Facts::scalar(Facts::Type::Int);
  return dir == "r" ? Facts::dense(in[0].rows, 1) : Facts::dense(1, in[0].cols);
}

Value unique(Args& args) {
  const Margin margin = direction(args.text(1));
  return margin == Margin::All ? kernels::unique(args.matrix(0))
                               : along(margin, args.matrix(0), kernels::unique_in_rows);
}

Facts unique_shape(Inputs in) {
  const Facts& x = in[0];
  const std::string dir = in[1].sample.is_string() ? in[1].sample.text() : "";
  Facts facts = Facts::dense(dir == "r" ? x.rows : unknown, dir == "rc" ? 1 : dir == "c" ? x.cols : unknown);
  const double stored = x.cells() * x.density();
  if (stored < 0x1p62) facts.most_rows = dir == "rc" ? static_cast<Index>(stored) + 1 : dir.empty() ? unknown : x.rows;
  facts.most_cols = x.cols;
  facts.scratch_bytes = 32 * stored;
  return facts;
}

Value contains(Args& args) {
  const Matrix& x = args.matrix(0);
  if (!args[1].is_matrix() || args.matrix(1).size() == 1) return kernels::contains_value(x, args.number(1));
  const Matrix& row = args.matrix(1);
  if (row.rows() != 1 || row.cols() != x.cols())
    args.refuse(1, fmt::format("a number or a row of the {} target", x.shape()));
  return kernels::contains_row(x, row);
}

Value row_class_meet(Args& args) {
  const Matrix &a = args.matrix(0), &b = args.matrix(1);
  if (b.cols() != a.cols() || (b.rows() != a.rows() && b.rows() != 1))
    args.refuse(1, fmt::format("{}, as A is, or one such row", a.shape()));
  auto [numbers, sizes] = kernels::row_class_meet(a, b);
  return List({std::move(numbers), std::move(sizes)});
}

constexpr OpDef entries[] = {
    {.name = "table|ctable",
     .signature = "(A: matrix, B: any, W: any = none, rows: int = none, cols: int = none, sparse: bool = none)"
                  " -> matrix",
     .summary = "`table(A, B [, W] [, rows, cols])` adds each weight, by default 1, to the cell that its labels in "
                "`A` and `B` name.",
     .shape = table_shape,
     .kernel = table,
     .is_sized_by_data = true},
    {.name = "expand rows",
     .signature = "(v: matrix, rows: int = none, cols: int = none) -> matrix",
     .summary = "`table(seq(1, nrow(v)), v, rows, cols)`, made directly.",
     .shape = expand_shape<true>,
     .kernel = [](Args& args) { return Value(kernels::one_hot(args.matrix(0), table_size(args, 1))); }},
    {.name = "expand columns",
     .signature = "(v: matrix, rows: int = none, cols: int = none) -> matrix",
     .summary = "`table(v, seq(1, nrow(v)), rows, cols)`, made directly.",
     .shape = expand_shape<false>,
     .kernel = expand_columns},
    {.name = "table of non-zeros",
     .signature = "(A: matrix, B: matrix) -> matrix",
     .summary = "The table of the non-zeros of two matrices, paired row by row.",
     .shape = [](Inputs in) { return sized_table_shape(unknown, unknown, in[0].cells() * in[0].density()); },
     .kernel = table_of_nonzeros},
    {.name = "aggregate|groupedAggregate",
     .signature = "(target: matrix, groups: matrix, fn: string, weights: matrix = none, ngroups: int = none,"
                  " order: scalar = none) -> matrix",
     .summary = "The \"sum\", \"count\", \"mean\", \"variance\", \"centralmoment\", \"min\" or \"max\" of each group "
                "of rows.",
     .shape = [](Inputs in) { return Facts::dense(in[4].integer(), in[0].rows == 1 ? unknown : in[0].cols); },
     .kernel = aggregate,
     .is_sized_by_data = true},
    {.name = "countDistinct|countDistinctApprox",
     .signature = "(data: matrix, dir: string = 'rc', type: string = 'KMV') -> any",
     .summary = "The exact number of different values: in all (\"rc\"), in each row (\"r\") or in each column (\"c\").",
     .shape = count_distinct_shape,
     .kernel = count_distinct},
    {.name = "rowCountDistinct|rowCountDistinctApprox",
     .signature = "(data: matrix, type: string = 'KMV') -> matrix",
     .summary = "The exact number of different values in each row.",
     .shape = [](Inputs in) { return Facts::dense(in[0].rows, 1); },
     .kernel = [](Args& args) { return Value(kernels::count_distinct_in_rows(args.matrix(0))); }},
    {.name = "colCountDistinct|colCountDistinctApprox",
     .signature = "(data: matrix, type: string = 'KMV') -> matrix",
     .summary = "The exact number of different values in each column.",
     .shape = [](Inputs in) { return Facts::dense(1, in[0].cols); },
     .kernel = [](Args& args) { return Value(along(Margin::Cols, args.matrix(0), kernels::count_distinct_in_rows)); }},
    {.name = "unique",
     .signature = "(data: matrix, dir: string = 'rc') -> matrix",
     .summary = "The different values, unsorted: all as a column (\"rc\"), or those of each row (\"r\") or column "
                "(\"c\"), padded with zeros.",
     .shape = unique_shape,
     .kernel = unique,
     .is_sized_by_data = true},
    {.name = "contains",
     .signature = "(target: matrix, pattern: any) -> bool",
     .summary = "Whether some cell equals a number, or some row equals a row; NaN matches NaN.",
     .kernel = contains},
    {.name = "rowClassMeet|rcm",
     .signature = "(A: matrix, B: matrix) -> (C: matrix, N: matrix)",
     .summary = "Groups the cells of each row by their two non-zero labels, and gives each its group's number and "
                "size.",
     .kernel = row_class_meet},
};

}  // namespace

kernels::TableSize table_size(const Args& args, std::size_t first) {
  return {optional_size(args, first), optional_size(args, first + 1)};
}

// With four arguments, the last two are the size.
TableArguments table_arguments(const Args& args) {
  const bool size_comes_early = args.has(3) && !args.has(4);
  const bool has_weights = args.has(2) && !size_comes_early;
  return {numbers(args, 0), numbers(args, 1), has_weights ? numbers(args, 2) : Value(1),
          table_size(args, size_comes_early ? 2 : 3)};
}

bool has_lying_target(const Args& args) {
  const Matrix& labels = args.matrix(1);
  return args.matrix(0).rows() == 1 && labels.rows() != 1 && args.matrix(0).cols() == labels.rows();
}

kernels::GroupQuery group_query(const Args& args, const Matrix& x) {
  const Matrix& labels = args.matrix(1);
  if (labels.cols() != 1) args.refuse(1, "a column");
  if (x.rows() != labels.rows()) args.refuse(1, fmt::format("a column as long as the {} target", x.shape()));
  if (args.has(3) && !args.matrix(3).same_shape(labels))
    args.refuse(3, fmt::format("{}, as the groups are", labels.shape()));
  kernels::GroupQuery query{.statistic = group_statistic(args.text(2)), .group_count = optional_size(args, 4)};
  if (query.statistic == kernels::GroupStatistic::CentralMoment) query.order = moment_order(args, 5);
  return query;
}

OpGroup grouping_ops() { return {"Tables, groups and distinct values", entries}; }

}  // namespace hoplop::hops
