#include <algorithm>
#include <cmath>

#include "runtime/base/error.hpp"
#include "runtime/frame/convert.hpp"
#include "runtime/frame/dictionary.hpp"
#include "runtime/frame/transform.hpp"
#include "runtime/frame/transform_meta.hpp"
#include "runtime/io/in_order.hpp"
#include "runtime/sort/sort.hpp"

namespace hoplop::kernels {
namespace {

using Coding = ColumnPlan::Coding;
using Impute = ColumnPlan::Impute;

// How often each distinct cell occurs in some rows, in the order of first appearance.
struct CellCounts {
  void add(const FrameCell& cell, Index times) {
    const Index number = cells.add(cell);
    if (number == std::ssize(counts)) counts.push_back(0);
    counts[number] += times;
  }

  void add_all(std::span<const FrameCell> more, std::span<const Index> times) {
    cells.reserve(std::ssize(more));
    for (Index i = 0; i < std::ssize(more); ++i) {
      if (i + CellDictionary::lookahead < std::ssize(more)) cells.prefetch(more[i + CellDictionary::lookahead]);
      add(more[i], times[i]);
    }
  }

  CellDictionary cells;
  std::vector<Index> counts;
};

// The numbers of some rows that are not missing. The sum is exact enough that no cut of the rows shows in it.
struct NumberSummary {
  void add_to_sum(long double term) {
    const long double next = sum + term;
    if (std::isfinite(next)) correction += std::abs(sum) >= std::abs(term) ? (sum - next) + term : (term - next) + sum;
    sum = next;
  }
  void merge(const NumberSummary& other) {
    add_to_sum(other.sum);
    correction += other.correction;
    count += other.count;
    min = std::min(min, other.min);
    max = std::max(max, other.max);
  }

  long double sum = 0;
  long double correction = 0;
  Index count = 0;
  double min = infinity;
  double max = -infinity;
};

// Learns about one column in three steps: from this member's rows, from the other members, and concluding.
class ColumnLearner {
 public:
  ColumnLearner(const Frame& frame, Index col, const ColumnPlan& plan, Index first_row)
      : frame_(frame), col_(col), column_(frame.columns[col]), plan_(plan), first_row_(first_row) {}

  bool counts_texts() const { return plan_.coding == Coding::Recode || plan_.impute == Impute::Mode; }
  bool needs_numbers() const { return plan_.coding == Coding::Bin || plan_.impute == Impute::Mean; }

  // `parts` is the number of threads that this column can expect.
  void scan(Index parts) {
    if (counts_texts()) count_texts(parts);
    if (needs_numbers()) summarize_numbers();
  }

  void merge_with(Team& team) {
    if (counts_texts() && !team.is_alone()) merge_texts(team);
    if (!needs_numbers()) return;
    for (const NumberSummary& part : team.concatenate<NumberSummary>({std::exchange(numbers_, {})}))
      numbers_.merge(part);
    if (plan_.coding == Coding::Bin && numbers_.count > 0)
      plan_.equal_height ? cut_equal_heights(team) : cut_equal_widths();
  }

  FrameColumn conclude() {
    codes_.replacement = replacement();
    if (plan_.coding == Coding::Recode) {
      if (!codes_.replacement.empty()) texts_.add(codes_.arena.put(spelled_as_in_column(codes_.replacement)), 0);
      codes_.texts = texts_.cells.cells();
    }
    return write_codes(plan_, codes_);
  }

 private:
  void count_texts(Index parts) {
    const bool is_text = holds_text(column_.type);
    const auto count = [&](Extent rows) {
      CellCounts counted{CellDictionary(is_text), {}};
      for (Index r = rows.begin; r < rows.end; ++r) {
        if (r + CellDictionary::lookahead < rows.end)
          counted.cells.prefetch(column_.cells[r + CellDictionary::lookahead]);
        const FrameCell& cell = column_.cells[r];
        if (is_text ? !cell.text().empty() : !cell.is_missing()) counted.add(cell, 1);
      }
      return counted;
    };
    const auto merge = [](CellCounts& left, const CellCounts& right) {
      left.add_all(right.cells.cells(), right.counts);
    };
    CellCounts counted =
        parallel_reduce({0, frame_.rows()}, std::max(cells_per_task, ceil_div(frame_.rows(), parts)), count, merge);
    if (is_text) {
      texts_ = std::move(counted);
      return;
    }
    CellSpeller spell;
    std::vector<FrameCell> spelled = counted.cells.cells();
    for (FrameCell& cell : spelled) {
      if (holds_reals(column_.type)) cell = FrameCell::of_real(cell.real() + 0.0);  // The two zeros are one.
      cell = codes_.arena.put(spell(column_.type, cell));
    }
    texts_.add_all(spelled, counted.counts);
  }

  void merge_texts(Team& team) {
    std::string message;
    for (Index i = 0; i < texts_.cells.size(); ++i) {
      append_item(message, texts_.counts[i]);
      append_text(message, texts_.cells.cells()[i].text());
    }
    texts_ = {CellDictionary(true), {}};
    for (const std::string& received : team.gather(message)) {
      for (std::string_view rest = received; !rest.empty();) {
        const auto count = take_item<Index>(rest);
        texts_.add(codes_.arena.put(take_text(rest)), count);
      }
    }
  }

  void summarize_numbers() {
    if (plan_.equal_height) keys_ = Buffer<SortKey>(frame_.rows());
    std::vector<NumberSummary> parts(ceil_div(frame_.rows(), cells_per_task));
    io::parallel_each_in_order(std::ssize(parts), [&](Index i) {
      NumberSummary part;
      for (Index r = i * cells_per_task; r < std::min(frame_.rows(), (i + 1) * cells_per_task); ++r) {
        const double x = number_at(frame_, r, col_, first_row_, ", so the column has no mean and no bins");
        if (plan_.equal_height) keys_[r] = key_of(x);
        if (std::isnan(x)) continue;
        if (plan_.impute == Impute::Mean) part.add_to_sum(x);
        ++part.count;
        part.min = std::min(part.min, x);
        part.max = std::max(part.max, x);
      }
      parts[i] = part;
    });
    for (const NumberSummary& part : parts) numbers_.merge(part);
    if (plan_.equal_height) sort_keys(keys_.data(), keys_.size());
  }

  void cut_equal_widths() {
    const double width = numbers_.max - numbers_.min;
    if (!std::isfinite(width)) throw Error("column {} has infinite values, so it has no bins of equal width", col_ + 1);
    const Index bins = width == 0 ? 1 : plan_.buckets;
    for (Index i = 0; i <= bins; ++i)
      codes_.limits.push_back(numbers_.min + static_cast<double>(i) * width / static_cast<double>(bins));
  }

  // Finds each limit by bisection on how many values lie up to it, so no value travels between members.
  void cut_equal_heights(Team& team) {
    const Index bins = plan_.buckets;
    const auto rank_of = [&](Index i) {
      return static_cast<Index>((static_cast<__int128>(numbers_.count) * (i + 1) + bins - 1) / bins);
    };
    std::vector<SortKey> low(bins, key_of(numbers_.min)), high(bins, key_of(numbers_.max));
    for (Index i = 0; i < bins && team.is_alone(); ++i) low[i] = high[i] = keys_[rank_of(i) - 1];
    while (low != high) {
      const auto middle = [&](Index i) { return low[i] + (high[i] - low[i]) / 2; };
      std::vector<Index> counts(bins);
      for (Index i = 0; i < bins; ++i) counts[i] = std::ranges::upper_bound(keys_, middle(i)) - keys_.begin();
      counts = team.concatenate(std::move(counts));
      for (Index i = bins; i < std::ssize(counts); ++i) counts[i % bins] += counts[i];
      for (Index i = 0; i < bins; ++i) counts[i] >= rank_of(i) ? high[i] = middle(i) : low[i] = middle(i) + 1;
    }
    codes_.limits.push_back(numbers_.min);
    for (const SortKey key : low) codes_.limits.push_back(cell_of(key));
    keys_ = {};
  }

  std::string replacement() const {
    if (plan_.impute == Impute::Mean && numbers_.count > 0)
      return to_text(static_cast<double>((numbers_.sum + numbers_.correction) / numbers_.count));
    if (plan_.impute != Impute::Mode) return plan_.constant;
    std::string_view mode;
    for (Index i = 0, most = 0; i < texts_.cells.size(); ++i) {
      const std::string_view text = texts_.cells.cells()[i].text();
      if (texts_.counts[i] <= most || (plan_.is_numeric() && std::isnan(text_as_number(text).value_or(0)))) continue;
      mode = text;
      most = texts_.counts[i];
    }
    return std::string(mode);
  }

  // In a column of doubles, the constant 2 is the text "2.0".
  std::string spelled_as_in_column(const std::string& text) {
    const auto cell = parse_cell(column_.type, text, codes_.arena);
    return cell && !cell->is_missing() ? std::string(CellSpeller()(column_.type, *cell)) : text;
  }

  const Frame& frame_;
  Index col_;
  const FrameColumn& column_;
  const ColumnPlan& plan_;
  Index first_row_;
  CellCounts texts_{CellDictionary(true), {}};
  NumberSummary numbers_;
  Buffer<SortKey> keys_;
  ColumnCodes codes_;
};

Frame learn(const Frame& frame, std::string_view spec, Team& team, Index first_row) {
  const std::vector<ColumnPlan> plans = parse_transform_spec(spec, frame);
  std::vector<ColumnLearner> learners;
  learners.reserve(plans.size());
  for (Index c = 0; c < frame.cols(); ++c) learners.emplace_back(frame, c, plans[c], first_row);
  const Index counting = std::ranges::count_if(learners, &ColumnLearner::counts_texts);
  const Index parts = ceil_div(thread_count(), std::max<Index>(counting, 1));
  for_each_column(frame, [&](Index c) { learners[c].scan(parts); });
  for (ColumnLearner& learner : learners) learner.merge_with(team);
  std::vector<FrameColumn> columns(frame.cols());
  for_each_column(frame, [&](Index c) { columns[c] = learners[c].conclude(); });
  return metadata_frame(std::move(columns), frame.names);
}

}  // namespace

Frame learn_metadata(const Frame& frame, std::string_view spec, Team& team, Index first_row) {
  Frame meta;
  team.together([&] { meta = learn(frame, spec, team, first_row); });
  return meta;
}

}  // namespace hoplop::kernels
