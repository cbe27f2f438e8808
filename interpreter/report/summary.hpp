#pragma once

#include <optional>
#include <string>
#include <vector>

#include "interpreter/syntax/source_map.hpp"
#include "lops/profile.hpp"

namespace hoplop::report {

// The sites with one name on the same lines, over all plans.
struct OperatorRow {
  std::string_view name;
  SourceLine first;  // A fused operator may span lines.
  std::size_t last_line = 0;
  bool on_ranks = false;
  Index calls = 0;
  double seconds = 0;
  lops::Work work;
  std::vector<Location> places;  // Of its sites.

  // "fit.dml:9-12".
  std::string where() const;
};

struct LineRow {
  SourceLine line;
  lops::LineCost cost;
  Index runs = 0;
};

// A run as -stats and -report show it.
struct Summary {
  lops::Profile profile;
  std::optional<lops::ClusterProfile> cluster;
  double seconds_compiling = 0;
  double seconds_planning = 0;
  Index plans = 0;
  lops::Work work;
  double peak_bytes = 0;
  double spilled_bytes = 0;
  std::vector<OperatorRow> operators;  // The costliest first, in both.
  std::vector<LineRow> lines;

  double percent(double seconds) const { return profile.seconds > 0 ? 100 * seconds / profile.seconds : 0; }
  // The working time of the busiest rank over the mean.
  double imbalance() const;
  double bytes_sent() const;
};

// On every rank, before anything is planned.
void enable_profiling();

// Once the run has ended, and while its Program lives.
Summary summarize(double seconds_compiling);

// "fit.dml". A long path loses its folders, and a file of the bundled library keeps one: "builtin/lm.dml".
std::string short_name(const SourceFile& file);
// "fit.dml:9", or with a later last line "fit.dml:9-12".
std::string describe(const SourceLine& line, std::size_t last_line = 0);

// "1.5 GFLOP"
std::string describe_flops(double flops);
// In billions a second; empty if there is too little to measure.
std::string describe_rate(double amount, double seconds);

// At most so many characters of the text, as valid UTF-8 without control characters.
std::string excerpt(std::string_view text, std::size_t most_characters);

}  // namespace hoplop::report
