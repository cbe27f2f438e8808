#include "interpreter/report/stats_text.hpp"

#include <algorithm>

#include "runtime/base/memory.hpp"
#include "runtime/base/parallel.hpp"

namespace hoplop::report {
namespace {

template <class Row>
std::span<const Row> first_rows(const std::vector<Row>& rows, std::size_t count) {
  return {rows.data(), std::min(count, rows.size())};
}

std::string with_rate(std::string amount, const std::string& rate, std::string_view unit) {
  return rate.empty() ? amount : fmt::format("{} ({} {})", amount, rate, unit);
}

std::string totals(const Summary& summary) {
  const double seconds = summary.profile.seconds;
  const lops::Work& work = summary.work;
  std::string text = fmt::format(
      "Time: {:.4f} s, of which {:.4f} s compiling and {:.4f} s making {} plan{}\n"
      "Memory traffic: {}\nArithmetic: {}\nPeak memory: {}\n",
      seconds, summary.seconds_compiling, summary.seconds_planning, summary.plans, summary.plans == 1 ? "" : "s",
      with_rate(describe_bytes(work.bytes), describe_rate(work.bytes, seconds), "GB/s"),
      with_rate(describe_flops(work.flops), describe_rate(work.flops, seconds), "GFLOP/s"),
      describe_bytes(summary.peak_bytes));
  if (summary.spilled_bytes > 0)
    text += fmt::format("Spilled to disk: {} at most\n", describe_bytes(summary.spilled_bytes));
  return text;
}

std::string operator_table(const Summary& summary, std::span<const OperatorRow> rows) {
  std::size_t width = 8;
  for (const OperatorRow& row : rows) width = std::max(width, row.name.size());
  const auto format_row = [&](const auto&... cells) {
    return fmt::format("{1:>9} {2:>5} {3:>11} {4:>7} {5:>8}  {6}{7:<{0}}  {8}\n", width, cells...);
  };
  const auto place = [&](std::string_view name) { return summary.cluster ? name : ""; };
  std::string text = "\n" + format_row("seconds", "%", "calls", "GB/s", "GFLOP/s", place("on   "), "operator", "where");
  for (const OperatorRow& row : rows)
    text +=
        format_row(fmt::format("{:.4f}", row.seconds), fmt::format("{:.1f}", summary.percent(row.seconds)), row.calls,
                   describe_rate(row.work.bytes, row.seconds), describe_rate(row.work.flops, row.seconds),
                   place(row.on_ranks ? "MPI  " : "CP   "), row.name, row.where());
  return text;
}

std::string line_table(const Summary& summary, std::span<const LineRow> rows) {
  constexpr std::size_t longest_text = 60;
  std::size_t width = 0;
  for (const LineRow& row : rows) width = std::max(width, describe(row.line).size());
  std::string text = fmt::format("\n{:>9} {:>5} {:>11} {:>9}  line\n", "seconds", "%", "runs", "own");
  for (const LineRow& row : rows) {
    std::string_view code = row.line.text();
    code.remove_prefix(std::min(code.find_first_not_of(" \t"), code.size()));
    text += fmt::format("{:9.4f} {:5.1f} {:>11} {:9.4f}  {:<{}}  {}\n", row.cost.seconds,
                        summary.percent(row.cost.seconds), row.runs > 0 ? std::to_string(row.runs) : "",
                        row.cost.own_seconds, describe(row.line), width, excerpt(code, longest_text));
  }
  return text;
}

std::string cluster_text(const Summary& summary) {
  const lops::ClusterProfile& cluster = *summary.cluster;
  double seconds_waited = 0, peak_bytes = 0;
  for (const lops::RankProfile& rank : cluster.ranks) {
    seconds_waited += rank.seconds_waited / static_cast<double>(cluster.ranks.size());
    peak_bytes = std::max(peak_bytes, rank.peak_bytes);
  }
  const auto busiest = std::ranges::max_element(cluster.ranks, {}, &lops::RankProfile::seconds_at_work);
  std::string text = fmt::format(
      "\nRanks: {}, with {} thread{} on the driver\nJobs: {}\nCollectives: {}\nStatus checks: {}\n"
      "Bytes sent: {:.0f}\nBytes collected: {:.0f}\nImbalance: {:.2f} (the busiest rank, {}, over the mean)\n"
      "Waiting for other ranks: {:.4f} s on average\nPeak memory of any rank: {}\n\n{:>9}  method or movement\n",
      cluster.ranks.size(), thread_count(), thread_count() == 1 ? "" : "s", cluster.jobs, cluster.collectives,
      cluster.status_checks, summary.bytes_sent(), cluster.bytes_collected, summary.imbalance(),
      busiest - cluster.ranks.begin(), seconds_waited, describe_bytes(peak_bytes), "uses");
  for (const auto& [name, uses] : cluster.uses) text += fmt::format("{:9}  {}\n", uses, name);
  return text;
}

}  // namespace

std::string stats_text(const Summary& summary, std::size_t top) {
  std::string text = totals(summary);
  if (top > 0)
    text += operator_table(summary, first_rows(summary.operators, top)) +
            line_table(summary, first_rows(summary.lines, top));
  return summary.cluster ? text + cluster_text(summary) : text;
}

}  // namespace hoplop::report
