#include "mpi_backend/methods/fused_bands.hpp"

#include "mpi_backend/transport/world.hpp"
#include "runtime/cell/aggregate.hpp"

#include "runtime/strip/shapes.hpp"

namespace hoplop::mpi {
namespace {

using lops::FusedOperator;
using strip::Result;
using strip::Sink;

std::vector<Result> results_one_by_one(const FusedOperator& fused, std::span<Value> bands) {
  const std::vector<Sink>& sinks = fused.program.sinks;
  std::vector<Result> results(sinks.size());
  const FusedOperator::Member* first_sink = &fused.members[fused.program.steps.size()];
  std::vector<Value> values =
      fused.run_one_by_one(bands, [&](const FusedOperator::Member& member, std::span<Value> in) {
        const std::ptrdiff_t i = &member - first_sink;
        if (i < 0 || sinks[i].is != Sink::Is::Aggregate) return member.op->call(in);
        results[i].tallies = kernels::tally(sinks[i].how, sinks[i].margin, in[0].matrix());
        return Value();
      });
  for (std::size_t i = 0; i < sinks.size(); ++i)
    if (values[i].is_matrix()) results[i].matrix = std::move(values[i].matrix());
  return results;
}

// Runs the program on some of a rank's rows, and adds what it gives to the rank's results.
void add_piece(const FusedOperator& fused, std::span<Value> pieces, Extent rows, bool is_first,
               std::span<Result> totals) {
  const std::vector<Sink>& sinks = fused.program.sinks;
  std::vector<Matrix> targets(sinks.size());
  for (std::size_t i = 0; i < sinks.size(); ++i)
    if (sinks[i].is == Sink::Is::Store) targets[i] = totals[i].matrix.row_view(rows).write_through_alias();
  std::optional<std::vector<Result>> results = strip::run(fused.program, pieces, targets);
  if (!results) results = results_one_by_one(fused, pieces);
  for (std::size_t i = 0; i < sinks.size(); ++i) {
    Result& result = (*results)[i];
    if (sinks[i].is != Sink::Is::Store)
      is_first ? void(totals[i] = std::move(result)) : strip::merge(sinks[i], totals[i], result);
    else if (!result.matrix.writes_through())
      expand_rows(result.matrix, {0, rows.size()}, targets[i].mutable_cells());
  }
}

}  // namespace

std::vector<Result> results_for_bands(const FusedOperator& fused, std::span<Value> bands, bool has_lines) {
  std::optional<std::vector<Result>> results = has_lines ? strip::run(fused.program, bands) : std::nullopt;
  return results ? std::move(*results) : results_one_by_one(fused, bands);
}

bool is_shifted(const Matrix& x, const Layout& rows) {
  if (!x.is_remote() || x.remote().is_sparse() || x.rows() != rows.length()) return false;
  const Layout own = layout_of(x);
  if (own.axis != Axis::Rows || rows.axis != Axis::Rows || own == rows) return false;
  for (int r = 0; r < world::size(); ++r)
    if (2 * overlap(own.band(r), rows.band(r)).size() <= rows.band(r).size()) return false;
  return true;
}

std::vector<Result> results_for_shifted(const FusedOperator& fused, const Layout& rows, std::span<const Value> inputs) {
  const strip::Program& program = fused.program;
  const strip::Shapes shapes = strip::infer_shapes(program, inputs).value();
  std::vector<Result> totals(program.sinks.size());
  for (std::size_t i = 0; i < totals.size(); ++i)
    if (program.sinks[i].is == Sink::Is::Store)
      totals[i].matrix = Matrix::uninitialized(rows.own().size(), shapes.values[program.sinks[i].source].cols);
  const auto rows_of = [&](Piece piece, int r) {
    Extent held = rows.band(r);
    for (const Value& x : inputs)
      if (x.is_matrix() && is_shifted(x.matrix(), rows)) held = overlap(layout_of(x.matrix()).band(r), held);
    return piece_of(rows.band(r), held, piece);
  };
  bool is_first = true;
  for (const Piece piece : all_pieces) {
    std::vector<Value> pieces(inputs.begin(), inputs.end());
    for (Value& x : pieces)
      if (x.is_matrix() && x.matrix().is_remote())
        x = part_of(x.matrix(), [&](int r) { return Region{rows_of(piece, r), {0, x.matrix().cols()}}; });
    const Extent own = shifted(rows_of(piece, world::rank()), -rows.own().begin);
    if (own.size() > 0) add_piece(fused, pieces, own, std::exchange(is_first, false), totals);
  }
  return totals;
}

}  // namespace hoplop::mpi
