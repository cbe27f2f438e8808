#include "mpi_backend/methods/fused.hpp"
#include "mpi_backend/methods/fused_bands.hpp"
#include "mpi_backend/methods/method.hpp"
#include "runtime/cell/broadcast.hpp"

namespace hoplop::mpi {
namespace {

using hops::Facts;

// Nothing if the operands clash. Operators that are not one formula follow the rule of those with two operands.
std::optional<Shape> result_shape(const Call& call) {
  std::vector<Shape> shapes;
  for (const Value& operand : call.values()) shapes.push_back(Shape::of(operand));
  if (call.op().def().cell) return broadcast_shape(*call.op().def().cell, shapes);
  const bool repeats_vectors = call.size() == 2 || call.name() == "ppred";
  std::optional<Shape> shape = Shape::number();
  for (const Shape& next : shapes)
    if (shape) shape = broadcast_shape(repeats_vectors ? CellOp::Add : CellOp::IfElse, std::array{*shape, next});
  return shape;
}

// A fused operator of one step, since those need not move a shifted operand.
Value as_fused(Call& call) {
  lops::FusedOperator fused{.program = {.inputs = static_cast<int>(call.size()), .expects_sparse = true}};
  strip::Step step{.cell = *call.op().def().cell};
  for (int i = 0; i < fused.program.inputs; ++i) step.operands.push_back(i);
  fused.program.sinks = {{.source = fused.program.add(step)}};
  fused.members = {{&call.op(), step.operands}, {nullptr, {fused.program.inputs}}};
  return std::move(run_fused(fused, call.values())[0]);
}

// The largest operand stays where it is. The others line up with it, or come whole if they are repeated down it.
Value cell_by_cell(Call& call) {
  const std::optional<Shape> shape = result_shape(call);
  if (!shape && call.op().def().cell && call.name() != "replace") call.refuse_shapes();
  if (!shape || shape->rows * shape->cols <= 1 || (call.name() == "replace" && call.matrices().size() > 1))
    return call.run_on_whole();
  std::vector<const Matrix*> full = call.matrices();
  std::erase_if(full, [&](const Matrix* x) { return x->rows() != shape->rows || x->cols() != shape->cols; });
  Layout layout = layout_of(anchor_of(full));
  const auto is_cells = [](const Value& x) { return x.is_number() || x.is_matrix(); };
  if (call.op().def().cell && std::ranges::all_of(call.values(), is_cells) &&
      std::ranges::any_of(full, [&](const Matrix* x) { return is_shifted(*x, layout); }))
    return as_fused(call);
  for (Value& operand : call.values())
    if (operand.is_matrix()) operand = operand_for(std::move(operand.matrix()), layout);
  return from_bands(std::move(call.run_kernel().matrix()), std::move(layout));
}

Method choose_for_cells(const Situation& now) {
  std::string_view name = "Binary";
  for (const Facts& x : now.in)
    if (x.is_matrix() && !x.has_shape(now.out.rows, now.out.cols)) name = x.remote ? "RepMat and Binary" : "BinaryM";
  if (std::ranges::count_if(now.in, &Facts::is_matrix) == 1) name = "Map";
  return {name, cell_by_cell};
}

Method choose_for_extremes(const Situation& now) {
  if (!now.in[1].is_none()) return choose_for_cells(now);
  const auto of_all = [](Call& extreme) {
    return call(extreme.name() == "min" ? "min of all" : "max of all", {extreme.take(0)});
  };
  return {"Aggregate", of_all};
}

// The longer vector is split.
Value outer(Call& call) {
  const Matrix &column = call.matrix(0), &row = call.matrix(1);
  if (column.cols() != 1 || row.rows() != 1) {
    if (column.rows() != row.rows() || row.cols() == 1) call.refuse_shapes();
    return call.run_on_whole();
  }
  const Axis axis = Layout::axis_for(column.rows(), row.cols());
  const std::size_t longer = axis == Axis::Rows ? 0 : 1;
  Layout layout = layout_along(axis, call.matrix(longer));
  call.split(longer, layout);
  call.replicate(1 - longer);
  return from_bands(std::move(call.run_kernel().matrix()), std::move(layout));
}

constexpr Form forms[] = {
    {.names = "log,ppred", .choose = choose_for_cells},
    {.names = "min,max", .choose = choose_for_extremes},
    {.names = "outer", .method = {"Outer", outer}, .pays_off = makes_much},
};

}  // namespace

const Form cell_form = {.choose = choose_for_cells};
std::span<const Form> cell_forms() { return forms; }

}  // namespace hoplop::mpi
