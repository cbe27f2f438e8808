#include "lops/statistics.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "lops/run_lop.hpp"
#include "lops/sites.hpp"
#include "runtime/base/clock.hpp"

namespace hoplop::lops {
namespace {

Moment origin;
alignas(64) std::atomic<std::uint32_t> ticks = 0;

double seconds_now() { return seconds_since(origin); }

// One thread's account of one site.
struct Account {
  const Site* site = nullptr;
  Index calls = 0;
  double seconds = 0;
  Work work;
  // From the last call that was timed. The calls until the next are taken to be alike.
  Work last_work;
  Index last_cells = 0;
  bool was_slow = false;
  bool on_ranks = false;

  bool is_worth_timing(Index cells) const {
    constexpr Index first_calls = 8, one_in = 256;
    return was_slow || calls <= first_calls || calls % one_in == 0 || std::abs(cells - last_cells) > last_cells / 2;
  }
};

struct LineAccount {
  LineCost cost;
  std::uint64_t last_charge = 0;  // So that a line which is on the stack twice is charged once.
};

class ThreadProfile {
 public:
  Account& account() { return accounts_[current_]; }
  SiteId current() const { return current_; }

  void go_to(SiteId site) {
    if (ticks.load(std::memory_order_relaxed) != seen_ticks_) [[unlikely]]
      take_sample();
    if (static_cast<std::size_t>(site) >= known_sites_) [[unlikely]]
      learn_sites();
    current_ = site;
  }

  Account& enter(SiteId site) {
    go_to(site);
    ++account().calls;
    return account();
  }

  // The time since the last look at the clock is left for the next sample.
  double start_timing() {
    const double now = seconds_now();
    unsampled_ += (now - std::exchange(last_look_, now)) * weight;
    return now;
  }

  // Gives the seconds since the last look at the clock.
  double charge_current() {
    const double before = last_look_, elapsed = skip_to_now() - before;
    charge(elapsed * weight);
    return elapsed;
  }

  // Leaves the time since the last look at the clock out of this thread's accounts.
  double skip_to_now() {
    seen_ticks_ = ticks.load(std::memory_order_relaxed);
    return last_look_ = seconds_now();
  }

  // For a worker, whose callers are sites that only another thread may have met.
  void begin_inside_callers() {
    if (static_cast<std::size_t>(std::ranges::max(callers)) >= known_sites_) learn_sites();
    current_ = callers.back();
  }

  void charge(double seconds);

  SiteId site_of_call(Location where) {
    SiteId& site = call_sites_[where];
    return site == no_site ? site = named_site("function call", where) : site;
  }

  void add_to(Profile& profile) const;

  std::vector<SiteId> callers;
  double weight = 1;  // What a second of this thread counts for.

 private:
  [[gnu::noinline]] void take_sample() {
    start_timing();
    seen_ticks_ = ticks.load(std::memory_order_relaxed);
    charge(std::exchange(unsampled_, 0));
  }

  [[gnu::noinline]] void learn_sites() {
    for (const SiteId count = site_count(); std::ssize(accounts_) < count;)
      accounts_.push_back({&site_of(static_cast<SiteId>(accounts_.size()))});
    known_sites_ = accounts_.size();
  }

  void charge_caller(SiteId caller, double seconds);

  std::uint32_t seen_ticks_ = 0;
  SiteId current_ = no_site;
  std::size_t known_sites_ = 1;
  std::vector<Account> accounts_ = {{&site_of(no_site)}};
  double last_look_ = 0;
  double unsampled_ = 0;
  std::uint64_t charges_ = 0;
  std::unordered_map<Location, LineAccount> lines_;
  std::unordered_map<Location, SiteId> call_sites_;
  Timeline timeline_;
};

void ThreadProfile::charge_caller(SiteId caller, double seconds) {
  for (const Site::Share& share : accounts_[caller].site->shares)
    for (const Location where : share.lines) {
      LineAccount& line = lines_[where];
      if (std::exchange(line.last_charge, charges_) != charges_) line.cost.seconds += seconds;
    }
}

void ThreadProfile::charge(double seconds) {
  constexpr std::size_t callers_at_each_end = 32;  // The middle of a deep recursion repeats its ends.
  const Site& site = *account().site;
  account().seconds += seconds;
  timeline_.add(site.name == planning_site ? activity::planning : site.where, last_look_ - seconds / weight, last_look_,
                weight);
  ++charges_;
  for (std::size_t i = 0; i < callers.size(); ++i) {
    if (i == callers_at_each_end) i = std::max(i, callers.size() - callers_at_each_end);
    charge_caller(callers[i], seconds);
  }
  for (const Site::Share& share : site.shares) {
    lines_[share.lines[0]].cost.own_seconds += seconds * share.part;
    for (auto where = share.lines.begin(); where != share.lines.end(); ++where) {
      LineAccount& line = lines_[*where];
      if (line.last_charge != charges_ && std::find(share.lines.begin(), where, *where) == where)
        line.cost.seconds += seconds * share.part;
    }
  }
}

void ThreadProfile::add_to(Profile& profile) const {
  for (std::size_t id = 0; id < accounts_.size(); ++id) {
    SiteCost& cost = profile.sites[id];
    cost.calls += accounts_[id].calls;
    cost.seconds += accounts_[id].seconds;
    cost.work += accounts_[id].work;
    cost.on_ranks |= accounts_[id].on_ranks;
  }
  for (const auto& [where, line] : lines_) {
    profile.lines[where].seconds += line.cost.seconds;
    profile.lines[where].own_seconds += line.cost.own_seconds;
  }
  profile.timeline.add(timeline_);
}

// Neither is ever destroyed, since the pool's threads outlive `main`.
std::mutex threads_mutex;
std::deque<ThreadProfile>* threads = nullptr;
thread_local ThreadProfile* own_profile = nullptr;

[[gnu::noinline]] ThreadProfile& add_thread() {
  const std::lock_guard lock(threads_mutex);
  if (!threads) threads = new std::deque<ThreadProfile>;
  return *(own_profile = &threads->emplace_back());
}

ThreadProfile& this_thread() { return own_profile ? *own_profile : add_thread(); }

// An operator that fails has taken its time too.
template <class Run>
void run_timed(ThreadProfile& thread, const Run& run) {
  constexpr double slow = 20e-6;
  try {
    run();
  } catch (...) {
    thread.charge_current();
    throw;
  }
  thread.account().was_slow = thread.charge_current() > slow;
}

[[gnu::noinline]] void run_measured(ThreadProfile& thread, const Lop& lop, const Registers& registers) {
  const WorkMeter meter(lop, [&](std::size_t i) -> const Value& { return registers[lop.inputs[i]]; });
  thread.start_timing();
  run_timed(thread, [&] { run_lop(lop, registers); });
  thread.account().last_work = meter.finish([&](std::size_t i) -> const Value& { return registers[lop.outputs[i]]; });
}

// A job may also be started from outside any plan, while the thread is still at the site of the last one.
bool is_member_of(const Lop& outer, const Lop& lop) {
  if (!outer.is_job()) return false;
  const std::span<const Lop> members = outer.job->lops;
  return std::less_equal()(members.data(), &lop) && std::less()(&lop, members.data() + members.size());
}

}  // namespace

void enter_site(SiteId site) { this_thread().enter(site); }

void run_at_site(SiteId site, const Lop& lop, const Registers& registers) {
  ThreadProfile& thread = this_thread();
  const Account& account = thread.enter(site);
  Index cells = 0;
  for (const Operand input : lop.inputs)
    if (const Value& value = registers[input]; value.is_matrix()) cells += value.matrix().size();
  if (account.is_worth_timing(cells) || lop.is_job()) {
    thread.account().last_cells = cells;
    run_measured(thread, lop, registers);
  } else {
    run_lop(lop, registers);
  }
  thread.account().work += thread.account().last_work;
}

std::vector<Value> run_member(const Lop& lop, std::span<Value> inputs, Job::LopRunner run_one) {
  ThreadProfile& thread = this_thread();
  const Lop* outer = thread.account().site->lop;
  if (!outer || !is_member_of(*outer, lop)) return run_one(lop, inputs);
  const SiteId job = thread.current();
  thread.charge_current();
  thread.enter(job + 1 + static_cast<SiteId>(&lop - outer->job->lops.data()));
  const WorkMeter meter(lop, [&](std::size_t i) -> const Value& { return inputs[i]; });
  std::vector<Value> outputs;
  run_timed(thread, [&] { outputs = run_one(lop, inputs); });
  thread.account().work += meter.finish([&](std::size_t i) -> const Value& { return outputs[i]; });
  const bool on_ranks = thread.account().on_ranks;
  thread.go_to(job);
  thread.account().on_ranks |= on_ranks;
  return outputs;
}

void note_run_on_ranks() { this_thread().account().on_ranks = true; }

void enter_call(Location where) {
  ThreadProfile& thread = this_thread();
  const SiteId site = thread.site_of_call(where);
  thread.enter(site);
  thread.callers.push_back(site);
}

void leave_call() {
  ThreadProfile& thread = this_thread();
  if (thread.callers.empty()) return;  // The call began before the run was resumed.
  thread.go_to(thread.callers.back());
  thread.callers.pop_back();
}

ProfiledTask::ProfiledTask(std::string_view name, Location where) {
  if (!is_profiling) return;
  this_thread().enter(named_site(name, where));
  this_thread().start_timing();
}

ProfiledTask::~ProfiledTask() {
  if (is_profiling) this_thread().charge_current();
}

ProfiledLoop::ProfiledLoop(Location where, Index workers) {
  if (!is_profiling) return;
  ThreadProfile& thread = this_thread();
  thread.enter(named_site("parfor overhead", where));
  callers_ = thread.callers;
  callers_.push_back(thread.current());
  weight_ = thread.weight / static_cast<double>(workers);
  start_ = thread.start_timing();
}

ProfiledLoop::~ProfiledLoop() {
  if (!is_profiling) return;
  ThreadProfile& thread = this_thread();
  const double seconds = (thread.skip_to_now() - start_) * thread.weight;
  thread.go_to(callers_.back());
  thread.charge(std::max(0.0, seconds - seconds_used_));
}

ProfiledWorker::ProfiledWorker(ProfiledLoop* loop) : loop_(is_profiling ? loop : nullptr) {
  if (!loop_) return;
  ThreadProfile& thread = this_thread();
  outer_callers_ = std::exchange(thread.callers, loop_->callers_);
  outer_weight_ = std::exchange(thread.weight, loop_->weight_);
  start_ = thread.skip_to_now();
  thread.begin_inside_callers();
}

ProfiledWorker::~ProfiledWorker() {
  if (!loop_) return;
  ThreadProfile& thread = this_thread();
  thread.go_to(loop_->callers_.back());
  loop_->seconds_used_ += (thread.start_timing() - start_) * thread.weight;
  thread.callers = std::move(outer_callers_);
  thread.weight = outer_weight_;
}

void start_profile() {
  origin = this_moment();
  std::thread([] {
    for (;; ++ticks) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }).detach();
}

void end_compilation() { this_thread().skip_to_now(); }

Profile take_profile() {
  this_thread().go_to(no_site);
  Profile profile{.seconds = seconds_now()};
  for (SiteId id = 0, count = site_count(); id < count; ++id) {
    const Site& site = site_of(id);
    profile.sites.push_back({site.name, site.where, site.lop});
  }
  const std::lock_guard lock(threads_mutex);
  for (const ThreadProfile& thread : *threads) thread.add_to(profile);
  std::erase_if(profile.sites, [](const SiteCost& site) { return site.calls == 0; });
  return profile;
}

double peak_resident_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return 1024.0 * static_cast<double>(usage.ru_maxrss);
}

}  // namespace hoplop::lops
