#include "interpreter/report/summary.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "lops/cluster.hpp"
#include "runtime/base/memory.hpp"
#include "runtime/base/spill.hpp"
#include "runtime/io/unicode.hpp"

namespace hoplop::report {
namespace {

std::vector<Location> starts_of_lines(Location where) {
  std::vector<Location> starts;
  for (const SourceLine& line : source_map().lines_of(where)) starts.push_back(line.start());
  return starts;
}

// Those of a fused operator's members, or else the site's own.
std::set<Location> places_of(const lops::SiteCost& site) {
  std::set<Location> places = {site.where};
  if (site.lop && site.lop->fused)
    for (const lops::FusedOperator::Member& member : site.lop->fused->members) places.insert(member.where);
  places.erase(Location::Unknown);
  return places;
}

// An operator that was fused across the call of an inlined function stands at the lines of the caller.
OperatorRow row_for(const lops::SiteCost& site) {
  std::vector<std::vector<SourceLine>> chains;
  for (const Location place : places_of(site)) chains.push_back(source_map().lines_of(place));
  const auto call_of = [](const std::vector<SourceLine>& chain) {
    return chain.size() > 1 ? chain[1].place : Location();
  };
  const bool in_one_function = std::ranges::count(chains, call_of(chains[0]), call_of) == std::ssize(chains);
  std::vector<SourceLine> lines;
  for (const std::vector<SourceLine>& chain : chains) lines.push_back(in_one_function ? chain.front() : chain.back());
  const auto [first, last] = std::ranges::minmax(lines, {}, &SourceLine::number);
  return {site.name, first, last.number, site.on_ranks};
}

std::vector<OperatorRow> operator_rows(const lops::Profile& profile) {
  std::vector<OperatorRow> rows;
  std::map<std::tuple<std::string_view, Location, std::size_t, bool>, std::size_t> positions;
  for (const lops::SiteCost& site : profile.sites) {
    if (site.where == Location::Unknown) continue;
    OperatorRow fresh = row_for(site);
    const auto [found, is_new] =
        positions.try_emplace({fresh.name, fresh.first.start(), fresh.last_line, fresh.on_ranks}, rows.size());
    OperatorRow& row = is_new ? rows.emplace_back(std::move(fresh)) : rows[found->second];
    row.calls += site.calls;
    row.seconds += site.seconds;
    row.work += site.work;
    row.places.push_back(site.where);
  }
  std::ranges::stable_sort(rows, std::greater(), &OperatorRow::seconds);
  return rows;
}

// A line has run as often as its busiest operator, over all plans and all places at which it was inlined.
std::map<Location, Index> runs_of_lines(const lops::Profile& profile) {
  std::map<Location, Index> by_place, in_file, by_line;
  for (const lops::SiteCost& site : profile.sites)
    if (site.name != lops::planning_site && !(site.lop && site.lop->is_job()))
      for (const Location place : places_of(site)) by_place[place] += site.calls;
  for (const auto& [place, runs] : by_place) {
    const std::vector<SourceLine> lines = source_map().lines_of(place);
    const Index all_runs = in_file[lines[0].place] += runs;
    for (const SourceLine& line : lines)
      by_line[line.start()] = std::max(by_line[line.start()], &line == lines.data() ? all_runs : runs);
  }
  return by_line;
}

std::vector<LineRow> line_rows(const lops::Profile& profile) {
  std::map<Location, Index> runs = runs_of_lines(profile);
  for (const auto& entry : profile.lines) runs.try_emplace(entry.first);
  std::vector<LineRow> rows;
  for (const auto& [start, count] : runs) {
    const auto cost = profile.lines.find(start);
    rows.push_back(
        {source_map().lines_of(start)[0], cost == profile.lines.end() ? lops::LineCost() : cost->second, count});
  }
  std::ranges::stable_sort(rows, std::greater(), [](const LineRow& row) { return row.cost.seconds; });
  return rows;
}

}  // namespace

std::string OperatorRow::where() const { return describe(first, last_line); }

double Summary::bytes_sent() const {
  double bytes = 0;
  for (const lops::RankProfile& rank : cluster->ranks) bytes += rank.bytes_sent;
  return bytes;
}

double Summary::imbalance() const {
  double most = 0, all = 0;
  for (const lops::RankProfile& rank : cluster->ranks) {
    most = std::max(most, rank.seconds_at_work);
    all += rank.seconds_at_work;
  }
  return all > 0 ? most * static_cast<double>(cluster->ranks.size()) / all : 1;
}

void enable_profiling() { lops::enable_profiling(starts_of_lines); }

Summary summarize(double seconds_compiling) {
  Summary summary{.profile = lops::take_profile(), .seconds_compiling = seconds_compiling};
  summary.peak_bytes = lops::peak_resident_bytes();
  summary.spilled_bytes = static_cast<double>(peak_spilled_bytes());
  for (const lops::SiteCost& site : summary.profile.sites) {
    summary.work += site.work;
    if (site.name != lops::planning_site) continue;
    summary.seconds_planning += site.seconds;
    summary.plans += site.calls;
  }
  if (lops::cluster) {
    summary.cluster = lops::cluster->profile();
    for (const lops::RankProfile& rank : std::span(summary.cluster->ranks).subspan(1)) {
      summary.work += rank.work;
      summary.spilled_bytes += rank.spilled_bytes;
    }
  }
  summary.operators = operator_rows(summary.profile);
  summary.lines = line_rows(summary.profile);
  return summary;
}

std::string short_name(const SourceFile& file) {
  constexpr std::size_t longest_whole = 24, longest = 200;
  const std::filesystem::path path = file.name;
  if (file.is_bundled) return (path.parent_path().filename() / path.filename()).string();
  return excerpt(file.name.size() > longest_whole ? path.filename().string() : file.name, longest);
}

std::string describe(const SourceLine& line, std::size_t last_line) {
  const std::string first = fmt::format("{}:{}", short_name(*line.file), line.number);
  return last_line > line.number ? fmt::format("{}-{}", first, last_line) : first;
}

std::string describe_flops(double flops) {
  std::string text = describe_bytes(flops);
  return text.replace(text.size() - 1, 1, "FLOP");
}

std::string describe_rate(double amount, double seconds) {
  constexpr double least_seconds = 1e-4;
  const double rate = amount / seconds / 1e9;
  return seconds < least_seconds || rate < 0.005 ? "" : fmt::format("{:.{}f}", rate, rate < 1 ? 2 : 1);
}

std::string excerpt(std::string_view text, std::size_t most_characters) {
  std::string result;
  for (std::size_t count = 0; !text.empty() && count < most_characters; ++count) {
    const char32_t character = take_character(text);
    const bool is_control = (character < ' ' && character != '\t') || (character >= 0x7F && character < 0xA0);
    append_character(result, is_control ? U'?' : character);
  }
  return text.empty() ? result : result + "...";
}

}  // namespace hoplop::report
