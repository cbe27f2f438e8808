#include "interpreter/run/parfor.hpp"

#include <algorithm>
#include <mutex>

#include "interpreter/run/independence.hpp"
#include "interpreter/run/parfor_ranks.hpp"
#include "interpreter/run/progress_line.hpp"
#include "lops/cluster.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/base/memory.hpp"
#include "runtime/base/parallel.hpp"
#include "runtime/frame/frame.hpp"
#include "runtime/list/list.hpp"
#include "runtime/text/output.hpp"
#include "runtime/value/write_log.hpp"

namespace hoplop {
namespace {

using Role = ParforJob::Role;
using Update = SharedVariable::Update;

bool is_remote(const Value& value) {
  if (value.kind() == Kind::List) return std::ranges::any_of(kernels::flatten(value.as<List>()), is_remote);
  return value.is_matrix() && value.matrix().is_remote();
}

bool is_read(const SharedVariable& variable) { return !std::ranges::all_of(variable.accesses, &Access::writes); }

// How workers can share a variable of which the iterations write separate parts.
Role role_for_disjoint_writes(const SharedVariable& variable, const Value& value) {
  const Role otherwise = variable.read_after_write ? Role::Lent : Role::Logged;
  if (!value.is_matrix()) return otherwise;
  // A large sparse matrix may be meant to stay so.
  const double room = otherwise == Role::Logged ? 0x1p27 : memory_budget() / 4;
  return !hops::Facts::of(value).sparse || static_cast<double>(value.matrix().size()) * sizeof(double) <= room
             ? Role::InPlace
             : otherwise;
}

Value empty_log(const Value& original, bool keeps_original) {
  WriteLog log;
  const bool is_log = original.kind() == Kind::Internal;
  const auto size = [&](std::string_view dimension) {
    Value argument = original;
    return hops::get_operator(dimension).call({&argument, 1}).integer();
  };
  log.original_kind = is_log ? original.as<WriteLog>().original_kind : original.kind();
  log.rows = size("nrow");
  log.cols = size("ncol");
  if (keeps_original) log.original = is_log ? original.as<WriteLog>().original : original;
  return log;
}

// Decides what each variable is to the workers, from what the body does to it and what it holds now.
class Planner {
 public:
  Planner(ParforJob& job, Value* frame) : job_(job), plan_(*job.start->parfor), frame_(frame) {}

  // The first variable through which iterations may depend on each other, if the loop is checked.
  const SharedVariable* choose_roles() {
    for (const SharedVariable& variable : plan_.shared) {
      const std::optional<Role> role = independent_role(variable);
      if (!role && plan_.checked) return &variable;
      job_.variables.push_back({variable.slot, role ? *role : unchecked_role(variable), {}, variable.first_write});
      const Role chosen = job_.variables.back().role;
      serial_ |= chosen == Role::Lent || (chosen == Role::Read && variable.carried);
    }
    for (const Slot slot : plan_.inputs) job_.variables.push_back({slot, Role::Read, {}});
    serial_ |= job_.range.last_iteration == 0;
    return nullptr;
  }

  // The ranks that run the loop. Those get their own copies of distributed matrices; without them only the main
  // thread may reach such a matrix.
  int choose_ranks(Program& program) {
    std::vector<Value> values;
    for (const ParforJob::Variable& variable : job_.variables) values.push_back(frame_[variable.slot]);
    const int ranks = serial_ ? 1 : ranks_for_parfor(program, *job_.function, *job_.start, job_.range, values);
    serial_ |= ranks == 1 && std::ranges::any_of(values, is_remote);
    return ranks;
  }

  bool is_serial() const { return serial_; }

  // With check=0, a worker's own scalars may carry over between iterations, and logged writes may overlap.
  ParforJob::Pauses safe_pauses() const {
    auto pauses = ParforJob::Pauses::BetweenIterations;
    for (std::size_t i = 0; i < plan_.shared.size() && !plan_.checked; ++i) {
      const Role role = job_.variables[i].role;
      if (role == Role::Read && plan_.shared[i].carried) return ParforJob::Pauses::Never;
      if (role == Role::Logged) pauses = ParforJob::Pauses::BetweenTasks;
    }
    return pauses;
  }

  void hand_over_values() {
    for (std::size_t i = 0; i < job_.variables.size(); ++i) {
      auto& [slot, role, value, first_write] = job_.variables[i];
      if (serial_ && role != Role::Read && role != Role::Private) role = Role::Lent;
      if (role >= Role::InPlace && role != Role::Lent && lops::is_remote(frame_[slot]))
        frame_[slot] = frame_[slot].matrix().local();
      if (role == Role::InPlace) frame_[slot].matrix().mutable_cells();
      if (role == Role::Read) value = frame_[slot];
      if (role == Role::InPlace || role == Role::Lent) value = std::move(frame_[slot]);
      if (role == Role::Logged) value = empty_log(frame_[slot], is_read(plan_.shared[i]));
      if (role == Role::Summed) value = Matrix::zeros(frame_[slot].matrix().rows(), frame_[slot].matrix().cols());
    }
  }

  void take_back_values() {
    for (ParforJob::Variable& variable : job_.variables) {
      if (variable.role != Role::InPlace) continue;
      variable.value.matrix().mutable_cells();
      frame_[variable.slot] = std::move(variable.value);
    }
  }

 private:
  std::optional<Role> independent_role(const SharedVariable& variable) const {
    const Value& value = frame_[variable.slot];
    if (value.is_none()) return Role::Private;
    if (variable.update == Update::Accumulated && value.is_matrix()) return Role::Summed;
    if (variable.update != Update::Indexed) return std::nullopt;
    if (value.is_scalar()) return Role::Lent;  // The body reports the fault.
    if (!has_disjoint_accesses(plan_, variable, job_.range, frame_)) return std::nullopt;
    return role_for_disjoint_writes(variable, value);
  }

  // With check=0 a scalar keeps its old value. Writes that no iteration can see are made in the order of a `for`;
  // anything else runs in that order.
  Role unchecked_role(const SharedVariable& variable) const {
    if (frame_[variable.slot].is_scalar()) return Role::Read;
    return variable.update == Update::Indexed && !is_read(variable) ? Role::Logged : Role::Lent;
  }

  ParforJob& job_;
  const ParforPlan& plan_;
  Value* frame_;
  bool serial_ = false;
};

// Sums depend on how iterations are grouped, so with a sum the number of tasks follows from the sizes alone.
Index count_tasks(const ParforJob& job, Index workers) {
  double summed_cells = 0;
  for (const ParforJob::Variable& variable : job.variables)
    if (variable.role == Role::Summed) summed_cells += static_cast<double>(variable.value.matrix().size()) + 1;
  return summed_cells == 0 ? workers * 128 : static_cast<Index>(std::clamp(0x1p26 / summed_cells, 8.0, 64.0));
}

Index count_iterations(std::span<const Extent> runs) {
  Index count = 0;
  for (const Extent run : runs) count += run.size();
  return count;
}

std::vector<Extent> cut_into_tasks(std::span<const Extent> runs, Index most_tasks) {
  const Index size = ceil_div(count_iterations(runs), most_tasks);
  std::vector<Extent> tasks;
  for (const Extent run : runs)
    for (Index begin = run.begin; begin < run.end; begin += size)
      tasks.push_back({begin, std::min(begin + size, run.end)});
  return tasks;
}

std::vector<Extent> joined(std::span<const Extent> tasks) {
  std::vector<Extent> runs;
  for (const Extent task : tasks) {
    if (task.size() == 0) continue;
    if (runs.empty() || runs.back().end != task.begin) runs.push_back(task);
    runs.back().end = task.end;
  }
  return runs;
}

// Hands out runs of iterations in ascending order, and merges their changes in that order.
class Tasks {
 public:
  Tasks(Program& program, ParforJob& job, Value* frame)
      : program_(program), job_(job), frame_(frame), finished_(job.tasks.size()), end_(std::ssize(finished_)) {}

  void run(Index workers) {
    job_.seconds_at_work = run_workers(std::min(workers, std::ssize(finished_)), [&] { work(); });
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void work() {
    std::optional<ParforWorker> worker;
    for (Index task; job_.goes_on_after(next_) && (task = next_++) < end_;) try {
        if (!worker) worker.emplace(program_, job_);
        finish(task, worker->run(job_.tasks[task], [&] { return task < end_.load(std::memory_order_relaxed); }));
      } catch (...) {
        const std::lock_guard lock(mutex_);
        return fail(task);
      }
  }

  void finish(Index task, ParforChanges changes) {
    const std::lock_guard lock(mutex_);
    finished_[task] = std::move(changes);
    try {
      for (; merged_ < end_ && finished_[merged_]; ++merged_)
        merge_changes(job_, std::move(*finished_[merged_]), frame_);
    } catch (...) {
      fail(merged_);
    }
  }

  // Earlier tasks go on, since one of them may fail too, and the error of the lowest iteration is the one to report.
  void fail(Index task) {
    if (task >= end_) return;
    end_ = task;
    failure_ = std::current_exception();
  }

  Program& program_;
  ParforJob& job_;
  Value* frame_;
  std::vector<std::optional<ParforChanges>> finished_;
  std::atomic<Index> end_;  // The first task that is not wanted.
  std::atomic<Index> next_ = 0;
  Index merged_ = 0;
  std::exception_ptr failure_;
  std::mutex mutex_;
};

void note_serial(const Function& function, const Step& start, const SharedVariable& variable) {
  if (start.parfor->told_serial.test_and_set()) return;
  write_note(fmt::format(
      "{}: note: this parfor runs as a for, since its iterations may depend on each other through '{}' (set at {})",
      source_map().describe_with_column(start.where), function.variable_names[variable.slot],
      source_map().describe(variable.first_write)));
}

}  // namespace

bool run_parfor(Program& program, ParforRun& run) {
  const Function& function = *run.function;
  const Step& start = *run.start;
  const LoopRange& range = run.range;
  Value* const frame = run.frame;
  if (run.outer_parfors == deepest_parfors) throw Error("parfor loops nest more than {} deep", deepest_parfors);
  if (range.last_iteration >= std::uint64_t{1} << 53) throw Error("a parfor can have at most 2^53 iterations");
  ParforJob job{&function, &start, range, run.outer_parfors + 1, {}};
  for (const SharedVariable& variable : start.parfor->shared) make_frame_local(frame[variable.slot]);
  for (const Slot slot : start.parfor->inputs) make_frame_local(frame[slot]);
  Planner planner(job, frame);
  if (const SharedVariable* dependent = planner.choose_roles()) {
    note_serial(function, start, *dependent);
    return false;
  }
  const int ranks = planner.choose_ranks(program);
  planner.hand_over_values();
  const auto began = this_moment();
  const int limit = start.parfor->most_workers;
  const Index workers = limit > 0 ? std::min(limit, thread_count()) : thread_count();
  if (run.left.empty()) run.left = {{0, static_cast<Index>(range.last_iteration) + 1}};
  const Index iterations = count_iterations(run.left);
  job.tasks = planner.is_serial() ? run.left : cut_into_tasks(run.left, count_tasks(job, workers * ranks));
  if (run.may_pause) job.pauses = planner.safe_pauses();
  lops::ProfiledLoop profile(start.where, planner.is_serial() ? 1 : std::min(workers, ceil_div(iterations, ranks)));
  job.profile = &profile;
  const Activity activity([&] { return short_place(start.where) + ": parfor"; });
  Pass progress(iterations);
  job.progress = &progress;
  if (ranks > 1)
    run_parfor_on_ranks(program, job, frame);
  else if (planner.is_serial())
    Tasks(program, job, frame).run(1);
  else  // Even a lone worker counts as parallel work, which keeps its matrices off the ranks.
    run_as_parallel_work([&] { Tasks(program, job, frame).run(workers); });
  run.left = joined(job.tasks);
  const double seconds = seconds_since(began);
  run.seconds_idle = seconds - job.seconds_at_work;
  if (ranks == 1 && lops::ranks_are_available()) start.parfor->last_seconds = seconds;
  planner.take_back_values();
  frame[start.results[0]] = range.last();
  return true;
}

}  // namespace hoplop
