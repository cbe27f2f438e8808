#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>
#include <vector>

#include "lops/job.hpp"

// How a run tells the profiler where it is. Each thread is at one site at any time, and keeps its own counts.
//
// Reading the clock would cost more than scalar code and tiny matrices do. So only operators that may take long are
// timed. For the rest, a ticker raises a count every millisecond, and a thread that sees it change charges the time
// that it has not yet accounted for to the site that it is leaving.
namespace hoplop::lops {

// Nothing else in this file may be used unless this is set, the three classes aside.
inline bool is_profiling = false;

using SiteId = std::int32_t;
constexpr SiteId no_site = 0;

// A site for a LOP that calls a kernel or the ranks. The LOP must stay where it is until the profile is taken.
SiteId add_site(const Lop& lop);
// The site for a LOP with a shortcut. That is `previous` if that stands for scalar code on the same line.
SiteId add_scalar_site(const Lop& lop, SiteId previous);

void enter_site(SiteId site);
void run_at_site(SiteId site, const Lop& lop, const Registers& registers);
// For one LOP of a job.
std::vector<Value> run_member(const Lop& lop, std::span<Value> inputs, Job::LopRunner run_one);
void note_run_on_ranks();

// Around the call of a DML function, whose line is charged with all that happens inside.
void enter_call(Location where);
void leave_call();

// Charges the time of its life to work that is no operator, such as planning. The name must outlive the run.
class ProfiledTask {
 public:
  ProfiledTask(std::string_view name, Location where);
  ProfiledTask(const ProfiledTask&) = delete;
  ~ProfiledTask();
};

// Lives on the owner's thread while a parfor runs. A second of one of n workers counts as 1/n, so that all times add
// up to that of the clock on the wall. What the workers leave unused is charged to the parfor itself.
class ProfiledLoop {
 public:
  ProfiledLoop(Location where, Index workers);
  ProfiledLoop(const ProfiledLoop&) = delete;
  ~ProfiledLoop();

 private:
  friend class ProfiledWorker;

  std::vector<SiteId> callers_;  // The last is the loop.
  double weight_ = 0;            // Of each worker.
  double start_ = 0;
  std::atomic<double> seconds_used_ = 0;
};

// Lives on a worker's thread while that runs iterations. The loop may be null.
class ProfiledWorker {
 public:
  explicit ProfiledWorker(ProfiledLoop* loop);
  ProfiledWorker(const ProfiledWorker&) = delete;
  ~ProfiledWorker();

 private:
  ProfiledLoop* loop_;
  std::vector<SiteId> outer_callers_;
  double outer_weight_ = 0;
  double start_ = 0;
};

}  // namespace hoplop::lops
