#include "hops/ops/arguments.hpp"
#include "mpi_backend/blocked/rows.hpp"
#include "mpi_backend/methods/method.hpp"
#include "runtime/cell/cellwise.hpp"
#include "runtime/cell/tally.hpp"
#include "runtime/matrix/sequence.hpp"
#include "runtime/reorganize/lines.hpp"
#include "runtime/sort/sort.hpp"
#include "runtime/statistics/distinct.hpp"

namespace hoplop::mpi {
namespace {

using Gives = Method::Gives;

Index greatest(Index own) {
  return world::combined(own, [](Index& a, Index b) { a = std::max(a, b); });
}

Range range_of_operand(const Value& x) { return x.is_matrix() ? x.matrix().range() : Range::of(x.number()); }

// The largest label, on any rank, among the entries that have no NaN.
Index largest_label(const Value& labels, std::span<const Value> operands) {
  Value kept = labels;
  for (const Value& operand : operands) {
    if (!range_of_operand(operand).has_nan) continue;
    std::array<Value, 3> choice = {operand.is_matrix() ? Value(kernels::cellwise(CellOp::IsNan, operand)) : 1, 0, kept};
    kept = hops::get_operator("ifelse").call(choice);
  }
  const bool has_entries =
      std::ranges::any_of(operands, [](const Value& x) { return x.is_matrix() && x.matrix().size() > 0; });
  return greatest(has_entries ? std::max<Index>(0, truncate_to_integer(range_of_operand(kept).max)) : 0);
}

// A table whose row labels count from 1 has each entry in the row that its rank already holds.
Matrix expand(const Value& labels, const Value& weights, Layout layout, kernels::TableSize size) {
  count_use("Expand in place");
  const Index entries = layout.own().size();
  const Value numbers = Sequence{1, static_cast<double>(entries), 1, entries}.to_column();
  const Index cols = size.cols ? *size.cols : largest_label(labels, std::array{numbers, labels, weights});
  const Index rows = size.rows.value_or(layout.length());
  check_dimensions(rows, cols);
  layout = layout.clipped({0, rows});
  layout.cuts.back() = rows;
  Matrix band = kernels::table(numbers, labels, weights, {layout.own().size(), cols});
  const bool is_resized = world::sum(band.rows() != entries) > 0;
  Matrix result = from_bands(std::move(band), std::move(layout));
  return is_resized ? tidy(std::move(result)) : result;
}

bool counts_from_one(const Value& labels, const Layout& layout) {
  if (!labels.is_matrix() || labels.matrix().cols() != 1 || layout.axis != Axis::Rows) return false;
  bool counts = true;
  for (Index r = 0; r < labels.matrix().rows() && counts; ++r)
    counts = labels.matrix().at(r, 0) == static_cast<double>(layout.own().begin + r + 1);
  return world::sum(!counts) == 0;
}

Index row_of(double label, Index rows) { return std::clamp<Index>(truncate_to_integer(label), 1, rows) - 1; }

// Bands of the table with about equal work, from a sample of the row labels. A row costs as much as two entries.
Layout layout_for_entries(const Matrix& labels, Index rows) {
  const double work = world::sum(static_cast<double>(labels.size())) + 2 * static_cast<double>(rows);
  const auto stride = static_cast<Index>(work / (1024.0 * world::size())) + 1;
  Matrix own = Matrix::uninitialized(labels.size() / stride, 1);
  double* cells = own.mutable_cells();
  for (Index i = 0; i < own.size(); ++i)
    cells[i] = static_cast<double>(row_of(labels.cells()[kernels::scattered_position(i, labels.size())], rows));
  const Matrix all = gather_rows(own);
  std::vector<Index> sample(all.cells(), all.cells() + all.size());
  for (Index twice = 0; twice < 2 * rows; twice += stride) sample.push_back(twice / 2);
  std::ranges::sort(sample);
  Layout layout{Axis::Rows, {0}};
  for (int r = 1; r < world::size(); ++r) layout.cuts.push_back(sample[r * sample.size() / world::size()]);
  layout.cuts.push_back(rows);
  return layout;
}

// Each entry goes to the rank that holds its row of the table.
Matrix shuffled_table(std::array<Value, 3> operands, Index rows, Index cols) {
  std::vector<Matrix> columns;
  for (Value& operand : operands)
    if (operand.is_matrix()) columns.push_back(operand.matrix().dense().reshaped_view(operand.matrix().size(), 1));
  const Layout layout = layout_for_entries(columns[0], rows);
  shuffle_rows(columns, [&, labels = columns[0].cells()](Index i) { return layout.owner_of(row_of(labels[i], rows)); });
  auto arrived = columns.begin();
  for (Value& operand : operands)
    if (operand.is_matrix()) operand = std::move(*arrived++);
  if (const Index first = layout.own().begin; first > 0)
    operands[0] = kernels::cellwise(CellOp::Subtract, std::move(operands[0]), first);
  return tidy(from_bands(kernels::table(operands[0], operands[1], operands[2], {layout.own().size(), cols}), layout));
}

// For a small table, each rank makes that of its entries, and the tables are added.
Matrix table_of(hops::TableArguments table) {
  std::array<Value, 3> operands = {std::move(table.row_labels), std::move(table.col_labels), std::move(table.weights)};
  std::vector<const Matrix*> matrices;
  for (Value& operand : operands) {
    if (!operand.is_matrix()) continue;
    const Matrix& x = operand.matrix();
    if (!matrices.empty() && kernels::is_turned_vector(x, *matrices[0])) operand = call("t", {x});
    matrices.push_back(&operand.matrix());
  }
  if (matrices.empty() || std::ranges::any_of(matrices, [&](const Matrix* x) { return !x->same_shape(*matrices[0]); }))
    return kernels::table(operands[0], operands[1], operands[2], table.size);  // Which refuses them.
  const Layout layout = layout_of(anchor_of(matrices));
  for (Value& operand : operands)
    if (operand.is_matrix()) operand = band_of(std::move(operand.matrix()), layout);
  if (counts_from_one(operands[0], layout)) return expand(operands[1], operands[2], layout, table.size);
  if (!table.size.rows) table.size.rows = largest_label(operands[0], operands);
  if (!table.size.cols) table.size.cols = largest_label(operands[1], operands);
  const Index rows = *table.size.rows, cols = *table.size.cols;
  check_dimensions(rows, cols);
  if (operands[0].is_matrix() && rows >= world::size() && 8 * static_cast<double>(rows * cols) > broadcast_limit())
    return shuffled_table(std::move(operands), rows, cols);
  return sum_of_parts(kernels::table(operands[0], operands[1], operands[2], table.size));
}

Value expand_rows(Call& call) {
  if (call.matrix(0).cols() != 1) return call.run_on_whole();
  const Layout layout = layout_along(Axis::Rows, call.matrix(0));
  return expand(band_of(call.take_matrix(0), layout), 1, layout, hops::table_size(call, 1));
}

Value expand_columns(Call& expansion) {
  const Matrix& labels = expansion.matrix(0);
  if (labels.cols() != 1) return expansion.run_on_whole();
  if (!range_of(labels).has_nan) return call("t", {call("expand rows", {labels, expansion[2], expansion[1]})});
  return table_of({labels, call("seq", {1, labels.rows()}), 1, hops::table_size(expansion, 1)});
}

Value table_of_nonzeros(Call& call) {
  const auto labels = [&](std::size_t i) {
    const Matrix band = band_of(call.matrix(i), layout_along(Axis::Rows, call.matrix(i)));
    const Matrix cells = stack(kernels::nonzero_cells(band), Axis::Rows);
    return cells.rows() > 0 ? cells : Matrix::zeros(1, 1);
  };
  return table_of({labels(0), labels(1), 1, {}});
}

Value aggregate_groups(Call& grouping) {
  const Matrix& labels = grouping.matrix(1);
  if (hops::has_lying_target(grouping)) grouping.values()[0] = call("t", {grouping.take(0)});
  kernels::GroupQuery query = hops::group_query(grouping, grouping.matrix(0));
  if (!query.group_count) query.group_count = std::max<Index>(0, truncate_to_integer(range_of(labels).max));
  const Layout layout = layout_along(Axis::Rows, grouping.matrix(0));
  for (const std::size_t i : {0, 1, 3}) grouping.split(i, layout);
  const auto merge = [](Matrix& partial, Aggregation how) {
    const std::span cells(partial.mutable_cells(), partial.size());
    if (how == Aggregation::Sum) return world::add_up(cells);
    world::combine_each(cells, [how](double& all, double more) {
      all = apply(how == Aggregation::Min ? CellOp::Min : CellOp::Max, all, more);
    });
  };
  const kernels::CombineRanks combine = merge;
  return kernels::aggregate_groups(grouping.matrix(0), grouping.matrix(1), grouping.optional_matrix(3), query,
                                   &combine);
}

Matrix own_distinct_values(Matrix x, const Layout& layout) {
  const Matrix band = band_of(std::move(x), layout);
  return band.size() > 0 ? kernels::unique(band) : Matrix::uninitialized(0, 1);
}

// Equal values meet on the rank that their hash names.
Value count_distinct(Call& call) {
  if (call.text(1) == "r") return line_by_line<Axis::Rows>(call);
  if (call.text(1) == "c") return line_by_line<Axis::Cols>(call);
  if (call.text(1) != "rc") call.refuse_shapes();
  Matrix met = own_distinct_values(call.matrix(0), layout_of(call.matrix(0)));
  shuffle_rows({&met, 1}, [&](Index i) {
    const kernels::SortKey key = kernels::key_of(met.cells()[i]);
    return static_cast<int>(kernels::scattered_position(key ^ key >> 32, world::size()));
  });
  return static_cast<Index>(world::sum(met.size() > 0 ? static_cast<double>(kernels::count_distinct(met)) : 0));
}

// The order of the values depends on their first appearance only among those with equal hashes, and the distinct
// values of each band keep that.
Value unique(Call& call) {
  const std::string& direction = call.text(1);
  if (direction == "rc") {
    const Matrix own = own_distinct_values(call.matrix(0), layout_along(Axis::Rows, call.matrix(0)));
    return kernels::unique(whole(stack(own, Axis::Rows)));
  }
  if (direction != "r" && direction != "c") call.refuse_shapes();
  const Layout layout = layout_along(direction == "r" ? Axis::Rows : Axis::Cols, call.matrix(0));
  call.split(0, layout);
  const Matrix own = call.run_kernel().matrix();
  const Index found = length_along(other(layout.axis), own);
  const Region padding = region_with(layout.axis, {0, layout.own().size()}, {found, greatest(found)});
  return from_bands(bind(other(layout.axis), {own, Matrix::zeros(padding.rows.size(), padding.cols.size())}), layout);
}

constexpr Form forms[] = {
    {"table",
     {"Add tables or Shuffle", [](Call& call) -> Value { return table_of(hops::table_arguments(call)); },
      Gives::BySize}},
    {"table of non-zeros", {"Add tables or Shuffle", table_of_nonzeros, Gives::BySize}},
    {"expand rows", {"Expand", expand_rows}},
    {"expand columns", {"Expand", expand_columns}},
    {"aggregate", {"Aggregate by group", aggregate_groups, Gives::Replica}},
    {"countDistinct", {"Count distinct values", count_distinct}},
    {"rowCountDistinct", {"Map", line_by_line<Axis::Rows>}},
    {"colCountDistinct", {"Map", line_by_line<Axis::Cols>}},
    {"unique", {"Merge distinct values", unique, Gives::Replica}},
};

}  // namespace

std::span<const Form> group_forms() { return forms; }

}  // namespace hoplop::mpi
