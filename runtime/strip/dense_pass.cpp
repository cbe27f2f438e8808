#include "runtime/strip/dense_pass.hpp"

#include <algorithm>
#include <atomic>

#include "runtime/base/parallel.hpp"
#include "runtime/cell/reductions.hpp"
#include "runtime/product/dense_product.hpp"
#include "runtime/product/gemm.hpp"
#include "runtime/product/sparse_panels.hpp"
#include "runtime/strip/layout.hpp"

namespace hoplop::strip {
namespace {

void copy_panel(const Panel& from, double* to, Index to_step) {
  if (from.cols == 1) {
    for (Index r = 0; r < from.rows; ++r) to[r * to_step] = *from.row(r);
    return;
  }
  cell_kernel(CellOp::Copy, 0)(&from, from.rows, from.cols, to, to_step);
}

bool all_finite(const Panel& x) {
  bool finite = true;
  for (Index r = 0; r < x.rows; ++r)
    for (Index c = 0; c < x.cols; ++c) finite &= std::abs(x.row(r)[c]) < infinity;
  return finite;
}

// Whether a weighted cross product shows that its terms were far from overflow and underflow.
bool is_of_moderate_size(const Matrix& square) {
  for (Index i = 0; i < square.rows(); ++i)
    if (const double size = std::abs(square.at(i, i)); size > 1e100 || (size > 0 && size < 1e-100)) return false;
  return all_finite(Panel::of(square));
}

// While a strip is worked on in the cache, memory would be idle. So after each call, a share of the next strip of
// the inputs is requested.
class Prefetcher {
 public:
  Prefetcher(const Layout& layout, std::size_t inputs) {
    const auto calls = static_cast<Index>(layout.actions.size() + layout.sinks.size());
    if (calls < 2 || layout.is_banded() || layout.rows <= layout.strip_rows) return;
    for (const Place& place : std::span(layout.places).first(inputs)) {
      const Panel& x = place.panel;
      // Of an input that only a narrow window reads, most cells are not wanted.
      if (place.in == Place::In::Matrix && x.rows >= layout.rows && x.row_step * layout.strip_rows <= most_cells &&
          x.rows * x.row_step > cached_cells)
        streams_.push_back({x, round_up(ceil_div(x.row_step * layout.strip_rows, calls), cache_line)});
    }
  }

  void aim(Extent rows) {
    for (Stream& stream : streams_) {
      stream.next = stream.panel.row(rows.begin);
      stream.end = stream.panel.row(rows.end);
    }
  }

  void fetch_share() {
    for (Stream& stream : streams_)
      for (const double* stop = std::min(stream.end, stream.next + stream.share); stream.next < stop;
           stream.next += cache_line)
        __builtin_prefetch(stream.next, 0, 2);
  }

 private:
  static constexpr Index cache_line = 8;
  static constexpr Index most_cells = 1 << 14;
  static constexpr Index cached_cells = 1 << 17;  // An input this small is in the cache already.

  struct Stream {
    Panel panel;
    Index share;
    const double* next = nullptr;
    const double* end = nullptr;
  };

  std::vector<Stream> streams_;
};

// Runs the strips of some rows of one band of columns.
class Task {
 public:
  Task(const Layout& layout, std::span<const Value> inputs, Extent band, std::atomic<bool>& gave_up)
      : layout_(layout),
        inputs_(inputs),
        band_(band),
        gave_up_(gave_up),
        scratch_(layout.scratch_cells),
        prefetcher_(layout, inputs.size()) {
    panels_.reserve(layout.places.size());
    for (const Place& place : layout.places) {
      Panel& panel = panels_.emplace_back(place.panel);
      if (place.in == Place::In::Scratch) panel.data = scratch_.data() + place.offset;
      if (layout.is_banded() && panel.cols > 1) panel.cols = band.size();
    }
    for (const Sink& sink : layout.sinks) start(sink);
  }

  std::vector<Result> run(Extent rows) {
    for (Index r = rows.begin; r < rows.end; r += layout_.strip_rows) {
      move_to({r, std::min(rows.end, r + layout_.strip_rows)});
      prefetcher_.aim({strip_.end, std::min(rows.end, strip_.end + layout_.strip_rows)});
      for (const Action& action : layout_.actions) {
        perform(action);
        prefetcher_.fetch_share();
      }
      for (std::size_t i = 0; i < results_.size(); ++i) {
        feed(i);
        prefetcher_.fetch_share();
      }
    }
    for (std::size_t i = 0; i < results_.size(); ++i)
      if (totals_[i]) results_[i].tallies = totals_[i]->tallies();
    return std::move(results_);
  }

 private:
  Index cols_of(int place) const {
    return layout_.places[place].in == Place::In::Sparse ? inputs_[place].matrix().cols() : panels_[place].cols;
  }

  void start(const Sink& sink) {
    Result& result = results_.emplace_back();
    std::optional<ColumnTotals>& totals = totals_.emplace_back();
    if (sink.is == Sink::Is::CrossProduct)
      result.matrix = Matrix::dense_zeros(cols_of(sink.source), cols_of(sink.other));
    if (sink.is == Sink::Is::Aggregate) totals.emplace(sink.how, sink.margin == Margin::All ? 1 : cols_of(sink.source));
  }

  void move_to(Extent strip) {
    strip_ = strip;
    for (std::size_t i = 0; i < panels_.size(); ++i) {
      const Place& place = layout_.places[i];
      if (place.in == Place::In::Fixed) continue;
      panels_[i].rows = strip.size();
      if (place.in == Place::In::Matrix)
        panels_[i].data = place.panel.row(strip.begin) + band_.begin * place.panel.col_step;
    }
  }

  void perform(const Action& action) {
    const Panel &x = panels_[action.operands[0]], &y = panels_[action.operands[1]], &target = panels_[action.target];
    auto* out = const_cast<double*>(target.data);
    switch (action.does) {
      case Action::Does::Cell: {
        const Panel operands[] = {x, y, panels_[action.operands[2]]};
        if (action.one_run) return action.kernel(operands, 1, target.rows * target.cols, out, 0);
        return action.kernel(operands, target.rows, target.cols, out, target.row_step);
      }
      case Action::Does::RowAggregate:
        return reduce_rows(action.how, x, out);
      case Action::Does::Product:
        return gemm(x, y, out, target.row_step);
      case Action::Does::SparseProduct:
        return multiply_sparse(inputs_[action.operands[0]].matrix().csr(), strip_, y, out);
      case Action::Does::Copy:
        return copy_panel(x, out, target.row_step);
      case Action::Does::Expand:
        return expand_rows(inputs_[action.operands[0]].matrix(), strip_, out);
    }
  }

  void feed(std::size_t i) {
    const Sink& sink = layout_.sinks[i];
    const Panel& x = panels_[sink.source];
    if (sink.is == Sink::Is::Aggregate)
      return sink.margin == Margin::All ? totals_[i]->add_all_cells(x) : totals_[i]->add(x);
    if (sink.is == Sink::Is::Store) return;
    Panel y = panels_[sink.other];
    y.col_step = 1;
    double* sum = results_[i].matrix.mutable_cells();
    if (layout_.places[sink.source].in != Place::In::Sparse)
      return gemm(x.transposed(), y, sum, y.cols, {.accumulate = true, .upper_only = sink.symmetric});
    if (!all_finite(y)) gave_up_ = true;  // The zeros that are skipped would have to give NaN.
    add_sparse_cross_product(inputs_[sink.source].matrix().csr(), strip_, y, sum);
  }

  const Layout& layout_;
  std::span<const Value> inputs_;
  Extent band_;
  Extent strip_;
  std::atomic<bool>& gave_up_;
  Buffer<double> scratch_;
  Prefetcher prefetcher_;
  std::vector<Panel> panels_;  // The current strip of each place.
  std::vector<Result> results_;
  std::vector<std::optional<ColumnTotals>> totals_;
};

void merge_part(const Sink& sink, Result& total, const Result& more, bool other_columns) {
  if (!other_columns || sink.margin != Margin::Cols) return merge(sink, total, more);
  total.tallies.insert(total.tallies.end(), more.tallies.begin(), more.tallies.end());
}

}  // namespace

std::optional<std::vector<Result>> run_on_strips(const Program& program, const Shapes& shapes, std::span<Value> inputs,
                                                 std::span<const Matrix> targets) {
  std::optional<Layout> layout = lay_out(program, shapes, inputs, targets);
  if (!layout) return std::nullopt;
  const auto merger = [&](bool other_columns) {
    return [&, other_columns](std::vector<Result>& total, const std::vector<Result>& more) {
      for (std::size_t i = 0; i < total.size(); ++i) merge_part(layout->sinks[i], total[i], more[i], other_columns);
    };
  };
  std::atomic<bool> gave_up = false;
  const auto run_band = [&](Extent band) {
    const auto run_rows = [&](Extent rows) { return Task(*layout, inputs, band, gave_up).run(rows); };
    return parallel_reduce({0, layout->rows}, layout->task_rows, run_rows, merger(false));
  };
  std::vector<Result> results = parallel_reduce({0, layout->cols}, layout->band_cols, run_band, merger(true));
  if (gave_up) return std::nullopt;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Sink& sink = layout->sinks[i];
    if (sink.is == Sink::Is::Store) results[i] = std::move(layout->results[i]);
    if (sink.symmetric) kernels::mirror_upper_triangle(results[i].matrix);
    if (mirrors_weighted_cells(sink) && !is_of_moderate_size(results[i].matrix)) return std::nullopt;
  }
  return results;
}

}  // namespace hoplop::strip
