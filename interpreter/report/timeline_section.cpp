#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "interpreter/report/markup.hpp"
#include "interpreter/report/sections.hpp"
#include "runtime/base/memory.hpp"

namespace hoplop::report {
namespace {

struct Colour {
  Location activity;
  std::string_view style;
  std::string_view meaning;
};

// These follow the colours of the costliest operators.
constexpr std::array other_colours = {Colour{lops::activity::other, "rest", "other operators"},
                                      Colour{lops::activity::planning, "planning", "planning"},
                                      Colour{lops::activity::loop_share, "share", "parfor iterations"},
                                      Colour{lops::activity::moving, "moving", "moving data"},
                                      Colour{lops::activity::waiting, "waiting", "waiting for other ranks"}};
constexpr std::size_t colour_count = coloured_operators + other_colours.size();

std::string style_of(std::size_t colour) {
  return colour < coloured_operators ? fmt::format("c{}", colour)
                                     : std::string(other_colours[colour - coloured_operators].style);
}

// On a large cluster: the driver's, the busiest and the idlest.
std::vector<std::size_t> ranks_to_show(const std::vector<lops::RankProfile>& ranks) {
  constexpr std::ptrdiff_t most_ranks = 16;
  std::vector<std::size_t> shown(ranks.size());
  std::iota(shown.begin(), shown.end(), 0);
  if (std::ssize(shown) <= most_ranks) return shown;
  std::ranges::sort(shown.begin() + 1, shown.end(), {}, [&](std::size_t rank) { return ranks[rank].seconds_at_work; });
  shown.erase(shown.begin() + most_ranks / 2, shown.end() - most_ranks / 2);
  std::ranges::sort(shown);
  return shown;
}

class TimelineWriter {
 public:
  explicit TimelineWriter(const Summary& summary) : summary_(summary) {
    for (std::size_t i = 0; i < other_colours.size(); ++i) colours_[other_colours[i].activity] = coloured_operators + i;
    for (std::size_t i = 0; i < std::min(summary.operators.size(), coloured_operators); ++i) {
      const OperatorRow& row = summary.operators[i];
      if (row.name == lops::planning_site) continue;
      for (const Location place : row.places) colours_.try_emplace(place, i);
    }
  }

  std::string html() {
    std::string lanes = lane(summary_.cluster ? "driver" : "process", summary_.profile.timeline, "");
    std::string note;
    if (summary_.cluster) {
      const std::vector<lops::RankProfile>& ranks = summary_.cluster->ranks;
      const std::vector<std::size_t> shown = ranks_to_show(ranks);
      for (const std::size_t rank : shown)
        lanes += lane(fmt::format("rank {}", rank), ranks[rank].timeline, totals_of(ranks[rank]));
      if (shown.size() < ranks.size())
        note = fmt::format("Of {} ranks, the busiest and the idlest are shown.", ranks.size());
    }
    return fmt::format(
        R"(<section><h2>Timeline</h2><div class="lanes">{}<span></span>{}</div><p class="legend">{}{}</p></section>)"
        "\n",
        lanes, axis(), legend(), note);
  }

 private:
  static std::string totals_of(const lops::RankProfile& rank) {
    return fmt::format("worked {}, waited {}, sent {}, peak {}", describe_seconds(rank.seconds_at_work),
                       describe_seconds(rank.seconds_waited), describe_bytes(rank.bytes_sent),
                       describe_bytes(rank.peak_bytes));
  }

  // Each bin is a column, in which the activities are stacked by their shares of its time.
  std::string lane(std::string_view name, lops::Timeline timeline, const std::string& totals) {
    constexpr double height = 100;
    timeline.cover(summary_.profile.seconds);
    std::array<std::string, colour_count> paths;
    for (int x = 0; const lops::Timeline::Bin& bin : timeline.bins()) {
      std::array<double, colour_count> seconds{};
      for (const auto& [activity, amount] : bin)
        seconds[colours_.contains(activity) ? colours_.at(activity) : coloured_operators] += amount;
      const double scale =
          height / std::max(timeline.bin_seconds(), std::accumulate(seconds.begin(), seconds.end(), 0.0));
      double level = height;
      for (std::size_t colour = 0; colour < colour_count; ++colour) {
        const long bottom = std::lround(level), top = std::lround(level -= seconds[colour] * scale);
        if (top < bottom) paths[colour] += fmt::format("M{} {}h1V{}h-1z", x, top, bottom);
      }
      ++x;
    }
    std::string svg;
    for (std::size_t colour = 0; colour < colour_count; ++colour) {
      if (paths[colour].empty()) continue;
      is_used_[colour] = true;
      svg += fmt::format(R"(<path class="{}" d="{}"><title>{}</title></path>)", style_of(colour), paths[colour],
                         meaning_of(colour));
    }
    return fmt::format(
        R"(<b>{}</b><svg viewBox="0 0 {:.1f} {}" preserveAspectRatio="none">{}</svg><span class="faint">{}</span>)"
        "\n",
        name, summary_.profile.seconds / timeline.bin_seconds(), height, svg, totals);
  }

  std::string meaning_of(std::size_t colour) const {
    if (colour >= coloured_operators) return std::string(other_colours[colour - coloured_operators].meaning);
    return escaped(fmt::format("{}, {}", summary_.operators[colour].name, summary_.operators[colour].where()));
  }

  std::string legend() const {
    std::string html;
    for (std::size_t colour = 0; colour < colour_count; ++colour)
      if (is_used_[colour])
        html += fmt::format(R"(<span><i class="{}"></i>{}</span> )", style_of(colour), meaning_of(colour));
    return html;
  }

  std::string axis() const {
    const double seconds = summary_.profile.seconds, power = std::pow(10, std::floor(std::log10(seconds)));
    const double step = power * (seconds > 5 * power ? 1 : seconds > 2 * power ? 0.5 : 0.2);
    std::string html = R"(<div class="axis faint">)";
    for (int i = 0; i * step < 0.97 * seconds; ++i)
      html += fmt::format(R"(<span style="left:{:.2f}%">{}</span>)", 100 * i * step / seconds,
                          i == 0 ? "0" : describe_seconds(i * step));
    return html + "</div>";
  }

  const Summary& summary_;
  std::map<Location, std::size_t> colours_;
  std::array<bool, colour_count> is_used_{};
};

}  // namespace

std::string timeline_section(const Summary& summary) { return TimelineWriter(summary).html(); }

}  // namespace hoplop::report
