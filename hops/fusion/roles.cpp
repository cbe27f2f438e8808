#include "hops/fusion/roles.hpp"

#include <algorithm>

#include "hops/ops/cell_ops.hpp"

namespace hoplop::hops {
namespace {

using StepIs = strip::Step::Is;

// On fewer cells, setting up a pass costs more than it saves.
constexpr double fewest_cells = 1000;
// The whole side of a thin product, or the result of a cross product, must stay in the second-level cache...
constexpr double most_side_cells = 1 << 18;
// ...and there must be rows enough to share among threads; else the product is better off with its own tiling.
constexpr Index fewest_product_rows = 512;

constexpr Index widest_strip = 1 << 16;

Role step_role(const Hop& hop, strip::Step step) {
  return {.is = Role::Is::Step, .step = std::move(step), .rows = hop.facts.rows};
}

Role product_role(const Hop& hop, const Facts& a, const Facts& b, kernels::Transposed transposed) {
  const bool has_vector = hop.facts.cols == 1 || (transposed.left && hop.facts.rows == 1);
  // With so few terms to each cell, a product is bound by writing its result, as a cell operator is.
  const bool is_shallow = !transposed.left && !a.sparse && a.cols <= strip::most_shallow_terms;
  const bool tall = a.rows >= (has_vector || is_shallow ? 32 : fewest_product_rows);
  if (transposed.left) {
    if (!tall || b.sparse || transposed.right || hop.facts.cells() > most_side_cells) return {};
    return {.is = Role::Is::Sink, .sink = {.is = strip::Sink::Is::CrossProduct}, .rows = a.rows};
  }
  Role role = step_role(hop, {.is = StepIs::Product, .transposed = transposed.right});
  // A result that would not fit the cache is worth a larger side.
  const bool is_huge = hop.facts.cells() > 16 * most_side_cells && hop.facts.cols <= widest_strip;
  const bool is_thin =
      hop.facts.cols <= (is_shallow ? widest_strip / 8 : 1024) && (b.cells() <= most_side_cells || a.sparse);
  role.only_sampled = !tall || b.sparse || !(is_thin || (is_huge && a.cols <= 128 && b.cells() <= 8 * most_side_cells));
  role.can_be_sampled = a.sparse == b.sparse || a.cols <= strip::most_sampled_rank;
  return role;
}

Role aggregate_role(const Hop& hop, const Facts& x, AggregateRole aggregate) {
  if (aggregate.margin == Margin::Rows) return step_role(hop, {.is = StepIs::RowAggregate, .how = aggregate.how});
  return {.is = Role::Is::Sink,
          .sink = {.is = strip::Sink::Is::Aggregate, .how = aggregate.how, .margin = aggregate.margin},
          .rows = x.rows,
          .on_nonzeros = x.is_mostly_uniform() && aggregate.margin == Margin::All};
}

}  // namespace

Role role_of(const Dag& dag, const Hop& hop) {
  if (!hop.op || hop.inputs.empty() || (hop.facts.is_matrix() && !hop.facts.has_shape())) return {};
  double cells = hop.facts.is_matrix() ? hop.facts.cells() : 0;
  bool has_sparse_input = false, has_other_input = false;
  for (const HopId input : hop.inputs) {
    const Facts& x = dag[input].facts;
    if (x.is_matrix() && !x.has_shape()) return {};
    if (x.is_matrix() && !hop.calls("[]")) cells = std::max(cells, x.cells());
    has_sparse_input |= x.sparse;
    has_other_input |= !x.is_matrix() && !x.is_none() && (!x.is_scalar() || x.type == Facts::Type::String);
  }
  if (cells < fewest_cells) return {};

  const OpDef& def = hop.op->def();
  const Facts &first = dag[hop.inputs.front()].facts, &last = dag[hop.inputs.back()].facts;
  if (hop.calls("outer") && last.exact && last.sample.is_string() && !has_sparse_input) {
    const std::optional<CellOp> op = cell_op_spelled(last.sample.text());
    if (!op || first.cols != 1 || dag[hop.inputs[1]].facts.rows != 1) return {};
    Role role = step_role(hop, {.is = StepIs::Outer, .cell = *op});
    role.can_be_sampled = true;
    role.only_sampled = hop.facts.sparse;
    return role;
  }
  if (has_other_input) return {};
  if (def.cell) {
    Role role = step_role(hop, {.cell = *def.cell});
    role.on_nonzeros = hop.facts.sparse;
    role.can_be_sampled = true;
    return role;
  }
  if (!first.is_matrix()) return {};
  if (def.product) return last.is_matrix() ? product_role(hop, first, last, *def.product) : Role{};
  if (def.aggregate && (!first.sparse || def.aggregate->margin == Margin::All))
    return aggregate_role(hop, first, *def.aggregate);
  if (has_sparse_input) return {};
  // The kernel is better at single columns of a wide matrix, since it learns when to keep the transpose.
  const bool is_lone_column = hop.facts.cols == 1 && first.cols >= 16 && !dag[hop.inputs[0]].op;
  if (hop.calls("[]") && first.remote && 4 * hop.facts.rows < 3 * first.rows) return {};  // The rows must move first.
  if (hop.calls("[]")) return is_lone_column ? Role{} : step_role(hop, {.is = StepIs::Window});
  return hop.calls("cbind") && last.is_matrix() ? step_role(hop, {.is = StepIs::Bind}) : Role{};
}

}  // namespace hoplop::hops
