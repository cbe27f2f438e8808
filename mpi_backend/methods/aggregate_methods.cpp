#include "mpi_backend/methods/method.hpp"
#include "mpi_backend/transport/parcels.hpp"
#include "runtime/cell/tally.hpp"
#include "runtime/reorganize/transpose.hpp"
#include "runtime/statistics/cumulative.hpp"
#include "runtime/statistics/moments.hpp"

namespace hoplop::mpi {
namespace {

using Gives = Method::Gives;

// Each rank tallies its band, and one Allreduce merges the tallies, with the correction terms of sums.
Value merge_tallies(Call& call) {
  const auto [how, margin] = *call.op().def().aggregate;
  const Layout layout = layout_of(call.matrix(0));
  call.split(0, layout);
  const Matrix& band = call.matrix(0);
  // Plans go by shape, and the rows of this matrix may turn out to lie whole on the ranks.
  if (margin == (layout.axis == Axis::Rows ? Margin::Rows : Margin::Cols))
    return from_bands(kernels::aggregate(how, margin, band), layout);
  std::vector<Tally> tallies = margin == Margin::Rows ? kernels::tally(how, Margin::Cols, kernels::transpose(band))
                                                      : kernels::tally(how, margin, band);
  world::combine_each(std::span(tallies), [by = how](Tally& all, const Tally& more) { all.merge(by, more); });
  if (margin == Margin::All) return tallies[0].result(how, margin);
  const Matrix results = kernels::results_of(tallies, how, margin);
  return margin == Margin::Rows ? kernels::transpose(results) : results;
}

Method choose_for_aggregate(const Situation& now) {
  const auto [how, margin] = *now.op.def().aggregate;
  const Axis lines = margin == Margin::Rows ? Axis::Rows : Axis::Cols;
  const bool can_merge = how < Aggregation::IndexOfMin && 3 * now.out.bytes() <= std::min(replica_limit(), 0x1p30);
  if (margin == Margin::All || (now.axis_of(0) != lines && can_merge))
    return {"Aggregate", merge_tallies, Gives::Replica};
  return {"Map", margin == Margin::Rows ? line_by_line<Axis::Rows> : line_by_line<Axis::Cols>};
}

// Splits the matrix arguments alike, if they are columns of one length.
bool split_columns(Call& call) {
  const std::vector<const Matrix*> columns = call.matrices();
  const auto fits = [&](const Matrix* x) { return x->cols() == 1 && x->rows() == call.matrix(0).rows(); };
  if (call.matrix(0).rows() == 1 || !std::ranges::all_of(columns, fits)) return false;
  const Layout layout = layout_along(Axis::Rows, anchor_of(columns));
  for (std::size_t i = 0; i < call.size(); ++i) call.split(i, layout);
  return true;
}

template <class Partial>
Partial merged(const Partial& own, bool has_cells) {
  struct Share {
    Partial partial;
    bool has_cells;
  };
  const auto merge = [](Share& all, const Share& more) {
    if (all.has_cells && more.has_cells) all.partial.merge(more.partial);
    if (!all.has_cells) all = more;
  };
  return world::combined(Share{own, has_cells}, merge).partial;
}

kernels::Moments moments_across_ranks(const Matrix& x, const Matrix* weights) {
  return merged(kernels::moments_of(x, weights), x.rows() > 0);
}

Value mean(Call& mean) {
  if (!mean.has(1)) return call("mean of all", {mean.take(0)});
  if (!split_columns(mean)) return mean.run_on_whole();
  return moments_across_ranks(mean.matrix(0), &mean.matrix(1)).mean();
}

Value moment(Call& call) {
  const std::size_t last = call.has(2) ? 2 : 1;
  const Index order = call.integer(last);
  call.values()[last] = order;
  if ((order != 0 && (order < 2 || order > 4)) || !split_columns(call)) return call.run_on_whole();
  const kernels::Moments moments = moments_across_ranks(call.matrix(0), last == 2 ? call.optional_matrix(1) : nullptr);
  return order == 0 ? moments.mean() : moments.central(static_cast<int>(order));
}

Value covariance(Call& call) {
  if (!split_columns(call)) return call.run_on_whole();
  const Matrix& x = call.matrix(0);
  return merged(kernels::comoment_of(x, call.matrix(1), call.optional_matrix(2)), x.rows() > 0).covariance();
}

Value trace(Call& trace) {
  if (trace.matrix(0).rows() != trace.matrix(0).cols()) trace.refuse_shapes();
  return call("sum", {call("diag", {trace.take(0)})});
}

Value contains(Call& call) {
  call.replicate(1);
  const bool seeks_row = call[1].is_matrix() && call.matrix(1).size() != 1;
  if (seeks_row && (call.matrix(1).rows() != 1 || call.matrix(1).cols() != call.matrix(0).cols())) call.refuse_shapes();
  call.split(0, seeks_row ? layout_along(Axis::Rows, call.matrix(0)) : layout_of(call.matrix(0)));
  return world::sum(call.run_kernel().number()) > 0;
}

// Each band is summed up in two rows, from which the later bands start.
Value scan(Call& call) {
  const Layout layout = layout_of(call.matrix(0));
  if (layout.axis == Axis::Cols) return line_by_line<Axis::Cols>(call);
  const Aggregation how = call.name() == "cumsum"   ? Aggregation::Sum
                          : call.name() == "cummin" ? Aggregation::Min
                                                    : Aggregation::Max;
  Matrix band = band_of(call.take_matrix(0), layout);
  const bool is_needed = band.rows() > 0 && layout.own().end < layout.length();
  const Matrix carry = is_needed ? kernels::cumulative_carry(how, band) : Matrix::uninitialized(0, band.cols());
  const Layout carries = Layout::of_bands(Axis::Rows, carry.rows());
  const Matrix before = cut_out(gather_rows(carry), {{0, carries.own().begin}, {0, band.cols()}});
  return from_bands(kernels::cumulate(how, std::move(band), before.rows() > 0 ? &before : nullptr), layout);
}

// The product of a band may overflow where no running product does, so each rank waits for the last row before it.
Value relay(Call& call) {
  const bool is_product = call.name() == "cumprod";
  if (!is_product && call.matrix(0).cols() != 2) call.refuse_shapes();
  if (is_product && layout_of(call.matrix(0)).axis == Axis::Cols) return line_by_line<Axis::Cols>(call);
  const Layout layout = layout_along(Axis::Rows, call.matrix(0));
  Matrix band = band_of(call.take_matrix(0), layout);
  Matrix last = Matrix::filled(1, is_product ? band.cols() : 1, is_product ? 1 : 0);
  for (int r = 0; r < world::size(); ++r) {
    if (r == world::rank()) {
      band = is_product ? kernels::cumulate(Aggregation::Product, std::move(band), &last)
                        : kernels::cumulative_sum_product(band, last.at(0, 0));
      if (band.rows() > 0) expand_rows(band, {band.rows() - 1, band.rows()}, last.mutable_cells());
    }
    last = broadcast(last, MatrixHeader::of(last), r);
  }
  return from_bands(std::move(band), layout);
}

Value row_sums(Call& sums) {
  if (layout_of(sums.matrix(0)).axis == Axis::Rows) return line_by_line<Axis::Rows>(sums);
  return call("t", {call("cumsum", {call("t", {sums.take(0)})})});
}

constexpr Form forms[] = {
    {"mean", {"Aggregate", mean}},
    {"moment", {"Merge moments", moment}},
    {"cov", {"Merge moments", covariance}},
    {"trace", {"Aggregate", trace}},
    {"contains", {"Aggregate", contains}},
    {"cumsum,cummin,cummax", {"Scan", scan}},
    {"cumprod,cumsumprod", {"Relay", relay}},
    {"rowcumsum", {"Map", row_sums}},
};

}  // namespace

const Form aggregate_form = {.choose = choose_for_aggregate};
std::span<const Form> aggregate_forms() { return forms; }

}  // namespace hoplop::mpi
