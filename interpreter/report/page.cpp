#include "interpreter/report/page.hpp"

#include <algorithm>

#include "interpreter/report/markup.hpp"
#include "interpreter/report/sections.hpp"
#include "runtime/base/memory.hpp"
#include "runtime/base/parallel.hpp"

namespace hoplop::report {
namespace {

constexpr std::string_view head = R"css(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="generator" content="Hoplop report 1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width">
<style>
:root { --mono: "DejaVu Sans Mono", Menlo, Consolas, monospace }
body { margin: 0 auto; padding: 16px 20px; max-width: 1800px; font: 14px/1.4 system-ui, sans-serif; color: #1c2430; background: #f3f5f8 }
h1 { margin: 0 0 12px; font-size: 22px; overflow-wrap: anywhere }
h2 { margin: 0 0 8px; font-size: 16px }
h3 { margin: 14px 0 4px; font: bold 14px var(--mono); overflow-wrap: anywhere }
small { font: 13px system-ui, sans-serif }
p, figure { margin: 4px 0 }
small, .faint, .legend, th, .tiles { color: #5a6575 }
section, .tiles div { margin-bottom: 12px; padding: 12px 16px; border: 1px solid #dde2e9; border-radius: 8px; background: white; overflow-x: auto }
figure { overflow-x: auto }
.columns { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 620px), 1fr)); gap: 0 12px }
.columns > div { min-width: 0 }
.tiles { display: flex; flex-wrap: wrap; gap: 0 12px; font-size: 13px }
.tiles div { flex: 1 1 auto }
.tiles b { display: block; font-size: 20px; color: #1c2430 }
.failure { border-color: #d1242f; background: #fff1f0 }
pre { margin: 0; font: 13px var(--mono) }
table { width: 100%; border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums }
th, td { padding: 1px 6px; text-align: right; white-space: nowrap; vertical-align: top; font-weight: normal }
.left { text-align: left }
.code { width: 100%; text-align: left; font: 12.5px/18px var(--mono); white-space: pre-wrap; overflow-wrap: anywhere; tab-size: 4 }
.where { white-space: nowrap }
.bar { min-width: 64px }
.bar[style] { background: linear-gradient(to right, #f79c8b var(--own), #fde0b0 var(--own) var(--all), transparent var(--all)) }
tr.hot { background: #fff1ee }
tr.hot td { font-weight: bold }
.gap td { height: 6px; border-bottom: 1px dashed #c6cdd7 }
.legend { font-size: 13px }
.legend span { margin-right: 10px; white-space: nowrap }
i { display: inline-block; width: 11px; height: 11px; margin: 0 5px -1px 2px; border-radius: 2px; background: var(--c) }
.lanes { display: grid; grid-template-columns: auto 1fr auto; gap: 4px 10px; align-items: center; font-size: 13px }
.lanes svg { width: 100%; height: 26px; background: #f3f5f8; shape-rendering: crispEdges }
.lanes path { fill: var(--c) }
.axis { position: relative; height: 18px }
.axis span { position: absolute; padding-left: 3px; border-left: 1px solid #9aa4b2; white-space: nowrap }
.c0 { --c: #4e79a7 } .c1 { --c: #f28e2b } .c2 { --c: #59a14f } .c3 { --c: #b07aa1 }
.c4 { --c: #76b7b2 } .c5 { --c: #edc948 } .c6 { --c: #9c755f } .c7 { --c: #ff9da7 }
.rest { --c: #bac2cc } .planning { --c: #39424e } .share { --c: #a0cbe8 } .moving { --c: #6f42c1 } .waiting { --c: #e0333f }
.own { --c: #f79c8b } .inside { --c: #fde0b0 }
.cp { --c: #dcebfa; --line: #5b8cc0 } .mpi { --c: #ffe8cc; --line: #d98a2b }
.member { --c: white; --line: #8b95a3 } .value { --c: #eef0f3; --line: #b3bbc6 }
i.cp, i.mpi { outline: 1px solid var(--line) }
.plan { display: block; max-width: 100%; margin: auto; font: 11px var(--mono); text-anchor: middle }
.plan rect { fill: var(--c); stroke: var(--line) }
.plan rect.hot { stroke: #d1242f; stroke-width: 2.5 }
.label, .caption { font-size: 13px; font-weight: bold; fill: #1c2430 }
.caption { text-anchor: start; stroke: var(--c); stroke-width: 7; stroke-linejoin: round; paint-order: stroke }
.note { fill: #4a5462 }
.edge { fill: none; stroke: #66707e; stroke-width: 1.2 }
.arrow { fill: #66707e }
</style>
)css";

std::string tile(std::string_view name, const std::string& figure, const std::string& note) {
  return fmt::format("<div>{}<b>{}</b>{}</div>", name, figure, note);
}

std::string tiles(const Summary& summary) {
  const auto rate = [&](double amount, std::string_view unit) {
    const std::string figure = describe_rate(amount, summary.profile.seconds);
    return figure.empty() ? "" : fmt::format("{} {}", figure, unit);
  };
  std::string html =
      tile("Time", describe_seconds(summary.profile.seconds),
           fmt::format("{} compiling, {} planning", describe_seconds(summary.seconds_compiling),
                       describe_seconds(summary.seconds_planning))) +
      tile("Memory traffic", describe_bytes(summary.work.bytes), rate(summary.work.bytes, "GB/s")) +
      tile("Arithmetic", describe_flops(summary.work.flops), rate(summary.work.flops, "GFLOP/s")) +
      tile(summary.cluster ? "Peak memory of the driver" : "Peak memory", describe_bytes(summary.peak_bytes),
           summary.spilled_bytes > 0 ? describe_bytes(summary.spilled_bytes) + " spilled to disk" : "nothing spilled");
  if (const auto& cluster = summary.cluster)
    html += tile("Sent between ranks", describe_bytes(summary.bytes_sent()),
                 fmt::format("{} jobs, {} collectives, {} collected", with_commas(cluster->jobs),
                             with_commas(cluster->collectives), describe_bytes(cluster->bytes_collected))) +
            tile("Imbalance", fmt::format("{:.2f}", summary.imbalance()), "the busiest rank over the mean");
  return fmt::format("<div class=\"tiles\">{}</div>\n", html);
}

std::string operators_section(const Summary& summary) {
  constexpr double least_percent = 0.1;
  constexpr std::size_t fewest = 3, most = 15;
  std::string html = R"(<section><h2>Costliest operators</h2><table><tr><th>time<th>share<th>calls<th>GB/s<th>GFLOP/s)"
                     R"(<th class="left">on<th class="left">operator<th class="left">where)";
  for (std::size_t i = 0; i < std::min(summary.operators.size(), most); ++i) {
    const OperatorRow& row = summary.operators[i];
    const double percent = summary.percent(row.seconds);
    if (i >= fewest && percent < least_percent) break;
    const std::string colour = row.name == lops::planning_site ? "planning"
                               : i < coloured_operators        ? fmt::format("c{}", i)
                                                               : "rest";
    html +=
        fmt::format(R"(<tr><td>{0}<td class="bar" style="--own:{1:.1f}%;--all:{1:.1f}%">{1:.1f}%<td>{2}<td>{3}<td>{4})"
                    R"(<td class="left">{5}<td class="left"><i class="{6}"></i>{7}<td class="code where">{8})"
                    "\n",
                    describe_seconds(row.seconds), percent, with_commas(row.calls),
                    describe_rate(row.work.bytes, row.seconds), describe_rate(row.work.flops, row.seconds),
                    row.on_ranks ? "MPI" : "CP", colour, escaped(row.name), escaped(row.where()));
  }
  return html + "</table></section>\n";
}

std::string failure_section(std::string_view failure) {
  constexpr std::size_t most_lines = 40, longest_line = 400;
  if (failure.empty()) return "";
  std::string text;
  for (std::size_t i = 0; i < most_lines && !failure.empty(); ++i) {
    const std::string_view line = failure.substr(0, failure.find('\n'));
    text += escaped(excerpt(line, longest_line)) + '\n';
    failure.remove_prefix(std::min(line.size() + 1, failure.size()));
  }
  return fmt::format("<section class=\"failure\"><h2>The run did not finish</h2><pre>{}</pre></section>\n", text);
}

std::string describe_machine(const Summary& summary) {
  const auto count = [](auto number, std::string_view thing) {
    return fmt::format("{} {}{}", number, thing, number == 1 ? "" : "s");
  };
  const std::string threads = count(thread_count(), "thread");
  return summary.cluster ? fmt::format("{}, {} on the driver", count(summary.cluster->ranks.size(), "rank"), threads)
                         : threads;
}

}  // namespace

std::string page_for(const Summary& summary, std::string_view script, std::string_view failure) {
  constexpr std::size_t longest_name = 200;
  return fmt::format(
      "{0}<title>{1}</title>\n<h1>{1} <small>{2}</small></h1>\n{3}{4}{5}"
      "<div class=\"columns\"><div>{6}{7}</div><div>{8}</div></div>\n</html>\n",
      head, escaped(excerpt(script, longest_name)), describe_machine(summary), failure_section(failure), tiles(summary),
      timeline_section(summary), operators_section(summary), script_section(summary), plans_section(summary));
}

}  // namespace hoplop::report
