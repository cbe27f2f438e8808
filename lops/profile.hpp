#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "lops/timeline.hpp"
#include "lops/work.hpp"

// What the profiler has found.
namespace hoplop::lops {

// The first place of the line that holds `where`, then those of the calls at which that line was inlined.
using LinesOf = std::vector<Location> (*)(Location where);

// On every rank, before anything is planned.
void enable_profiling(LinesOf lines_of);
// On the driver, before the script is compiled and after it.
void start_profile();
void end_compilation();

// An operator of one plan, the scalar code of one of its lines, a call, a parfor, or the planning of a block.
struct SiteCost {
  std::string_view name;
  Location where = Location::Unknown;
  const Lop* lop = nullptr;  // The first one, for scalar code.
  bool on_ranks = false;
  Index calls = 0;
  double seconds = 0;
  Work work;
};

constexpr std::string_view planning_site = "planning";
constexpr std::string_view scalar_site = "scalar code";

struct LineCost {
  double own_seconds = 0;
  double seconds = 0;  // With those of the functions and parfor bodies that it runs.
};

struct Profile {
  double seconds = 0;
  std::vector<SiteCost> sites;
  std::map<Location, LineCost> lines;
  Timeline timeline;
};

// Of all threads of this process. None of them may be at work.
Profile take_profile();

double peak_resident_bytes();

// What one rank did for the driver's requests.
struct RankProfile {
  double seconds_at_work = 0;
  double seconds_waited = 0;  // For other ranks.
  double bytes_sent = 0;
  double peak_bytes = 0;
  double spilled_bytes = 0;
  Work work;  // Of its shares of parfor loops, which the driver does not see.
  Timeline timeline;
};

struct ClusterProfile {
  std::vector<RankProfile> ranks;
  Index jobs = 0;
  Index collectives = 0;
  Index status_checks = 0;
  double bytes_collected = 0;
  std::map<std::string_view, Index> uses;  // Of each method and each kind of movement.
};

}  // namespace hoplop::lops
