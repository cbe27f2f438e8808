#include "runtime/cell/cellwise.hpp"

#include <algorithm>
#include <array>

#include "runtime/base/error.hpp"
#include "runtime/base/parallel.hpp"
#include "runtime/cell/broadcast.hpp"
#include "runtime/cell/primitives.hpp"
#include "runtime/strip/program.hpp"

namespace hoplop::kernels {
namespace {

// An operator that the optimizer made from two is reported as the one of them that the shapes clash in.
[[noreturn]] void refuse_shapes(CellOp op, std::span<const Shape> operands) {
  using enum CellOp;
  if (op == TimesLog || op == OneMinusProduct || op == WherePositive) refuse_shapes(Multiply, operands);
  if (op == AddProduct || op == SubtractProduct) {
    const std::optional<Shape> product = broadcast_shape(Multiply, operands.subspan(1));
    if (!product) refuse_shapes(Multiply, operands.subspan(1));
    refuse_shapes(op == AddProduct ? Add : Subtract, std::array{operands[0], *product});
  }
  std::string shapes;
  for (const Shape& x : operands)
    if (!x.is_number) shapes += fmt::format("{}{} x {}", shapes.empty() ? "" : " and ", x.rows, x.cols);
  const bool fits_swapped = operands.size() == 2 && broadcast_shape(op, std::array{operands[1], operands[0]});
  throw Error("the shapes of the operands of '{}' do not match: {}{}", info(op).spelling, shapes,
              fits_swapped ? " (only a vector on the right side is repeated)" : "");
}

void check_operands(CellOp op, std::span<const Value> operands) {
  std::array<Shape, 3> shapes;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i].is_matrix() && !operands[i].is_number())
      throw Error("'{}' cannot combine a matrix with {}", info(op).spelling, describe(operands[i]));
    shapes[i] = Shape::of(operands[i]);
  }
  if (!broadcast_shape(op, {shapes.data(), operands.size()})) refuse_shapes(op, {shapes.data(), operands.size()});
}

bool are_repeated_into(const Matrix& full, CellOp op, std::span<Value* const> operands) {
  std::array<Shape, 3> shapes;
  std::ranges::transform(operands, shapes.begin(), [](const Value* x) { return Shape::of(*x); });
  return broadcast_shape(op, {shapes.data(), operands.size()}) == Shape{full.rows(), full.cols()};
}

Matrix in_strips(strip::Step step, std::span<Value> operands) {
  strip::Program program{.inputs = static_cast<int>(operands.size()), .expects_sparse = true};
  for (int i = 0; i < program.inputs; ++i) step.operands.push_back(i);
  program.sinks.push_back({.source = program.add(step)});
  return std::move(strip::run(program, operands).value()[0].matrix);
}

// The matches of a column in an ascending row, which is how scripts write one-hot codes; nothing for another row.
std::optional<Matrix> sparse_matches(const Matrix& column, const Matrix& row) {
  const double *begin = row.cells(), *end = begin + row.cols();
  if (std::adjacent_find(begin, end, [](double a, double b) { return !(a < b); }) != end) return std::nullopt;
  const auto find = [&](double code) {
    const double offset = code - *begin;  // Right at once if the codes count up.
    const double* guess =
        begin + (offset >= 0 && offset < static_cast<double>(row.cols()) ? static_cast<Index>(offset) : 0);
    return *guess == code ? guess : std::min(std::lower_bound(begin, end, code), end - 1);
  };
  const Index rows = column.rows();
  Csr csr{Buffer<Index>(rows + 1), Buffer<Column>(rows), Buffer<double>(rows)};
  parallel_for(rows, grain_for(4), [&](Extent part) {
    for (Index r = part.begin; r < part.end; ++r) {
      const double* found = find(column.cells()[r]);
      csr.starts[r] = r;
      csr.columns[r] = static_cast<Column>(found - begin);
      csr.values[r] = *found == column.cells()[r];
    }
  });
  csr.starts[rows] = rows;
  csr.drop_zeros();
  return Matrix(rows, row.cols(), std::move(csr)).in_best_format();
}

}  // namespace

Value cellwise_in_one_call(CellOp op, std::span<Value* const> operands, unsigned spare, Index most_cells) {
  std::array<Panel, 3> panels;
  std::array<double, 3> numbers;
  const Matrix* first = nullptr;
  Value* reused = nullptr;
  unsigned repeated = 0;
  bool one_run = true;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    Value& x = *operands[i];
    if (x.is_number()) {
      numbers[i] = x.number();
      panels[i] = {&numbers[i], 1, 1, 0, 0};
      repeated |= 1U << i;
      continue;
    }
    if (!x.is_matrix() || !x.matrix().is_dense() || x.matrix().size() > most_cells) return {};
    if (!first) first = &x.matrix();
    const bool full = x.matrix().same_shape(*first);
    panels[i] = full ? Panel::of(x.matrix()) : Panel::repeating(x.matrix());
    if (panels[i].col_step == 0) repeated |= 1U << i;
    one_run &= full;
    if (full && (spare >> i & 1) != 0 && x.matrix().owns_cells()) reused = &x;
  }
  if (!first || !(one_run || are_repeated_into(*first, op, operands))) return {};
  const Index rows = first->rows(), cols = first->cols();
  const std::span<const Panel> in(panels.data(), operands.size());
  if (!one_run && forms_one_run(in, cols)) {
    one_run = true;
    repeated = repeated_operands(in, true);
  }
  Value result = reused ? std::move(*reused) : Value(Matrix::uninitialized(rows, cols));
  if (rows * cols == 0) return result;
  cell_kernel(op, repeated)(in.data(), one_run ? 1 : rows, one_run ? rows * cols : cols,
                            result.matrix().mutable_cells(), cols);
  return result;
}

Matrix cellwise(CellOp op, std::span<Value> operands) {
  std::array<Value*, 3> places{};
  std::ranges::transform(operands, places.begin(), [](Value& x) { return &x; });
  const Index most_cells = cells_per_task / (1 + info(op).cost / 4) - 1;
  Value result = cellwise_in_one_call(op, {places.data(), operands.size()}, ~0U, most_cells);
  if (result.is_matrix()) return std::move(result.matrix());
  check_operands(op, operands);
  return in_strips({.cell = op}, operands);
}

Matrix cellwise(CellOp op, Value x) { return cellwise(op, {&x, 1}); }

Matrix cellwise(CellOp op, Value x, Value y) {
  std::array operands = {std::move(x), std::move(y)};
  return cellwise(op, operands);
}

Matrix outer(CellOp op, const Matrix& column, const Matrix& row) {
  if (column.cols() != 1 || row.rows() != 1) {
    // SystemDS's mdedup and raJoin pass operands that are spread out already.
    if (column.rows() != row.rows() || (column.cols() != 1 && column.cols() != row.cols()) || row.cols() == 1)
      throw Error("outer needs a column and a row, but these are {} and {}", column.shape(), row.shape());
    return cellwise(op, column.same_shape(row) ? column : outer(CellOp::Add, column, Matrix::zeros(1, row.cols())),
                    row);
  }
  if (op == CellOp::Equal && Matrix::prefers_sparse(column.rows(), row.cols(), 0))
    if (std::optional<Matrix> matches = sparse_matches(column.dense(), row.dense())) return *matches;
  std::array<Value, 2> operands = {column.dense(), row.dense()};
  return in_strips({.is = strip::Step::Is::Outer, .cell = op}, operands);
}

}  // namespace hoplop::kernels
