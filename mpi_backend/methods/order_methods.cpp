#include <numeric>

#include "hops/ops/arguments.hpp"
#include "mpi_backend/blocked/rows.hpp"
#include "mpi_backend/methods/method.hpp"
#include "runtime/matrix/sequence.hpp"
#include "runtime/reorganize/lines.hpp"
#include "runtime/sort/order.hpp"
#include "runtime/sort/sort.hpp"
#include "runtime/statistics/quantiles.hpp"

namespace hoplop::mpi {
namespace {

using Gives = Method::Gives;
using kernels::Bracket;

Matrix column_of(std::span<const double> cells) {
  Matrix column = Matrix::uninitialized(std::ssize(cells), 1);
  std::ranges::copy(cells, column.mutable_cells());
  return column;
}

Matrix column_at(const Matrix& x, Index column) { return cut_out(x, {{0, x.rows()}, {column, column + 1}}).dense(); }

Matrix counting_column(double first, Index count) {
  return Sequence{first, first + static_cast<double>(count), 1, count}.to_column();
}

// This rank's part of a column, and of its weights.
struct Part {
  Matrix values;
  std::optional<Matrix> weights;

  const Matrix* weights_if_any() const { return weights ? &*weights : nullptr; }
  kernels::WeightedColumn column() const { return {values, weights_if_any()}; }
  kernels::RankedColumn ranked() const { return {values, weights_if_any()}; }

  Matrix combined() const { return weights ? bind(Axis::Cols, {values, *weights}) : values; }
  static Part of_combined(const Matrix& x) {
    return {column_at(x, 0), x.cols() > 1 ? std::optional(column_at(x, 1)) : std::nullopt};
  }
};

// Sums the counts of the ranks' brackets; the cells stay where they are.
Bracket summed(Bracket own) {
  std::array sums = {own.below, own.at_low, own.inside, own.at_high, own.inside_sum};
  world::add_up(sums);
  return {sums[0], sums[1], sums[2], sums[3], sums[4], std::move(own.values), std::move(own.weights)};
}

class DistributedColumn final : public kernels::RankedValues {
 public:
  explicit DistributedColumn(Part part) : part_(std::move(part)) {
    const world::Terms sums =
        world::meet({kernels::total_frequency(part_.column()), static_cast<double>(part_.values.rows())});
    total_ = sums[0];
    cells_ = sums[1];
  }

  double total() const override { return total_; }

  Bracket bracket(double low, double high) const override {
    return summed(kernels::bracket_between(part_.column(), low, high, false));
  }

  Matrix at(const Matrix& ranks) const override {
    constexpr Index most_to_select = 8;
    if (cells_ <= few_cells()) return Part::of_combined(gather_rows(part_.combined())).ranked().at(ranks);
    if (ranks.size() > most_to_select) return pick_by_count(ranks);
    std::vector<Matrix> found = {Matrix::uninitialized(0, 1)};
    for (Index i = 0, count = 0; i < ranks.size(); i += count) {
      count = i + 1 < ranks.size() && ranks.at(i + 1, 0) == ranks.at(i, 0) + 1 ? 2 : 1;
      found.push_back(select(cut_out(ranks, {{i, i + count}, {0, 1}})));
    }
    return bind(Axis::Rows, std::move(found));
  }

  Matrix between(double first, double last) const override {
    count_use("PickByCount");
    const auto [sorted, before] = sort();
    const kernels::RankedColumn ranked = sorted.ranked();
    const double from = std::max(first - before, 1.0), to = std::min(last - before, ranked.total());
    return tidy(
        stack(ranked.at(counting_column(from, std::max<Index>(0, static_cast<Index>(to - from) + 1))), Axis::Rows));
  }

 private:
  static double few_cells() { return std::clamp(block_bytes() / 8, 0x1p8, 0x1p14); }

  // This rank's share of the sorted column, and the weight before it.
  std::pair<Part, double> sort() const {
    Part sorted = Part::of_combined(sort_across_ranks(part_.combined(), std::array{Index{0}}, false));
    const std::vector<double> totals = world::gather(kernels::total_frequency(sorted.column()));
    return {std::move(sorted), std::accumulate(totals.begin(), totals.begin() + world::rank(), 0.0)};
  }

  // Each rank answers for the ranks that fall in its share.
  Matrix pick_by_count(const Matrix& ranks) const {
    count_use("PickByCount");
    const auto [sorted, before] = sort();
    const kernels::RankedColumn ranked = sorted.ranked();
    std::vector<double> own, answers(ranks.size());
    const auto is_own = [&, start = before](double rank) { return rank > start && rank <= start + ranked.total(); };
    for (const double rank : ranks.buffer())
      if (is_own(rank)) own.push_back(rank - before);
    const Matrix values = ranked.at(column_of(own));
    for (Index i = 0, next = 0; i < ranks.size(); ++i)
      if (is_own(ranks.cells()[i])) answers[i] = values.cells()[next++];
    world::add_up(answers);
    return column_of(answers);
  }

  // Bounds from a sample, which very likely enclose these ranks.
  std::pair<double, double> guess_bounds(double first, double last) const {
    const Index count = part_.values.rows();
    Buffer<Index> picks(static_cast<Index>(std::ceil(static_cast<double>(count) * few_cells() / cells_)));
    for (Index i = 0; i < picks.size(); ++i) picks[i] = kernels::scattered_position(i, count);
    Part own{kernels::pick_rows(part_.values, picks)};
    if (part_.weights) own.weights = kernels::pick_rows(*part_.weights, picks);
    const kernels::RankedColumn sample = Part::of_combined(gather_rows(own.combined())).ranked();
    const double margin = 2.5 / std::sqrt(few_cells());
    const auto value_at = [&](double share, double otherwise) {
      const double rank = std::round(share * sample.total());
      return rank < 1 || rank > sample.total() ? otherwise
                                               : std::fmin(sample.at(column_of({&rank, 1})).at(0, 0), infinity);
    };
    return {value_at(first / total_ - margin, -infinity), value_at(last / total_ + margin, infinity)};
  }

  // Narrows the column to the cells between two bounds, and goes on with those. It sorts only if the bounds miss.
  Matrix select(Matrix ranks) const {
    count_use("Select");
    const double first = ranks.at(0, 0), last = ranks.at(ranks.rows() - 1, 0);
    const auto [low, high] = guess_bounds(first, last);
    Bracket found = summed(kernels::bracket_between(part_.column(), low, high, true));
    const double kept = found.at_low + found.inside + found.at_high;
    if (first <= found.below || last > found.below + kept ||
        world::sum(static_cast<double>(found.values.size())) > cells_ / 2)
      return pick_by_count(ranks);
    if (world::is_driver()) {
      found.values.insert(found.values.end(), {low, high});
      found.weights.insert(found.weights.end(), {found.at_low, found.at_high});
    }
    for (double& rank : std::span(ranks.mutable_cells(), ranks.size())) rank -= found.below;
    return DistributedColumn({column_of(found.values), column_of(found.weights)}).at(ranks);
  }

  Part part_;
  double total_;
  double cells_;
};

Value order_statistic(Call& call) {
  const std::string_view name = call.name();
  const bool takes_share = name == "quantile" || name == "interQuantile";
  const std::size_t share = call.has(2) ? 2 : 1;
  const Matrix &x = call.matrix(0), *weights = takes_share && share == 1 ? nullptr : call.optional_matrix(1);
  if (x.cols() != 1 || (weights && !weights->same_shape(x))) call.refuse_shapes();
  if (takes_share) call.replicate(share);
  if (name == "quantile" && call[share].is_matrix() && call.matrix(share).cols() != 1) return call.run_on_whole();
  const Layout layout = layout_along(Axis::Rows, x);
  Part part{band_of(x, layout).dense()};
  if (weights) part.weights = band_of(*weights, layout).dense();
  if (weights) kernels::total_frequency(part.column(), layout.own().begin);
  const DistributedColumn column(std::move(part));
  if (name == "median") return column.quantile(0.5);
  if (name == "interQuartileMean") return column.inter_quartile_mean();
  if (name == "interQuantile") return column.inter_quantile(call.number(share));
  return call[share].is_matrix() ? Value(column.quantiles(call.matrix(share))) : column.quantile(call.number(share));
}

// What the three methods of `order` have in common.
class Ordering {
 public:
  explicit Ordering(Call& call) : decreasing_(call.flag(2)), gives_numbers_(call.flag(3)) {
    call.replicate(1);
    by_ = hops::sort_columns(call);
    layout_ = layout_along(Axis::Rows, call.matrix(0));
    band_ = band_of(call.take_matrix(0), layout_);
    key_columns_.resize(by_.size());
    std::iota(key_columns_.begin(), key_columns_.end(), 0);
  }

  Matrix sort_whole_rows() { return tidy(stack(sort_across_ranks(std::move(band_), by_, decreasing_), Axis::Rows)); }

  // Every rank sorts all the keys.
  Matrix broadcast_permutation() {
    const Matrix all_keys = gather_rows(bind(Axis::Cols, keys()));
    return finish(kernels::row_order(all_keys, key_columns_, decreasing_).slice(layout_.own()));
  }

  Matrix sort_keys() { return finish(sorted_positions()); }

 private:
  std::vector<Matrix> keys() const {
    std::vector<Matrix> columns;
    for (const Index column : by_) columns.push_back(column_at(band_, column));
    return columns;
  }

  Buffer<Index> sorted_positions() const {
    std::vector<Matrix> columns = keys();
    columns.push_back(counting_column(static_cast<double>(layout_.own().begin), band_.rows()));
    Matrix rows = bind(Axis::Cols, std::exchange(columns, {}));
    rows = column_at(sort_across_ranks(std::move(rows), key_columns_, decreasing_), std::ssize(by_));
    rows = band_of(stack(std::move(rows), Axis::Rows), layout_).dense();
    Buffer<Index> positions(rows.size());
    std::transform(rows.cells(), rows.cells() + rows.size(), positions.begin(), truncate_to_integer);
    return positions;
  }

  Matrix finish(const Buffer<Index>& positions) {
    if (gives_numbers_) return from_bands(kernels::to_row_numbers(positions), layout_);
    return tidy(from_bands(take_rows(from_bands(std::move(band_), layout_), positions), layout_));
  }

  bool decreasing_;
  bool gives_numbers_;
  std::vector<Index> by_;
  std::vector<Index> key_columns_;
  Layout layout_;
  Matrix band_;
};

Method choose_for_order(const Situation& now) {
  const hops::Facts& x = now.in[0];
  const double key_bytes = 8 * static_cast<double>(x.rows) * (now.in[1].is_matrix() ? now.in[1].cells() : 1);
  if (key_bytes <= block_bytes() / 8)
    return {"Broadcast the permutation", [](Call& call) -> Value { return Ordering(call).broadcast_permutation(); }};
  // Wide rows move only once, and in rounds.
  if (x.sparse || x.cols > 3 || now.in[3].integer() != 0 || !now.in[3].sample.is_number())
    return {"Sample sort of keys", [](Call& call) -> Value { return Ordering(call).sort_keys(); }};
  return {"Sample sort", [](Call& call) -> Value { return Ordering(call).sort_whole_rows(); }};
}

constexpr Form forms[] = {
    {"median,quantile,interQuartileMean", {"Select or PickByCount", order_statistic, Gives::Replica}},
    {"interQuantile", {"SortKeys and PickByCount", order_statistic, Gives::BySize}},
    {.names = "order", .choose = choose_for_order},
};

}  // namespace

std::span<const Form> order_forms() { return forms; }

}  // namespace hoplop::mpi
