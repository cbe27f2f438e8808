#include "interpreter/run/parfor_ranks.hpp"

#include <atomic>
#include <bit>

#include "interpreter/run/watcher.hpp"
#include "lops/cluster.hpp"
#include "mpi_backend/session.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/base/parallel.hpp"
#include "runtime/checkpoint/journal.hpp"
#include "runtime/frame/frame.hpp"
#include "runtime/text/output.hpp"
#include "runtime/value/list.hpp"

namespace hoplop {
namespace {

using Role = ParforJob::Role;

// The first input is a list with these entries, and the slot and role of each variable. The others are their values.
enum Field : std::size_t {
  Text,
  Fingerprint,
  File,
  Name,
  StartStep,
  First,
  Increment,
  Last,
  Depth,
  Tasks,  // A row for each; none if the driver only asks whether the ranks have the code.
  Pauses,
  SecondsToPause,
  Clock,
  JournalBrief,  // Empty without checkpoints.
  Variables
};

// What a rank gives back is a list with these.
enum Report : std::size_t {
  Output,
  FailedTask,
  Fault,
  TaskChanges,
  ChangedCells,
  TasksLeft,
  SecondsAtWork,
  Signal,
  JournalReport
};
constexpr Index no_task = INT64_MAX;

Matrix as_matrix(std::span<const Extent> tasks) {
  Matrix rows = Matrix::uninitialized(std::ssize(tasks), 2);
  for (double* to = rows.mutable_cells(); const Extent task : tasks) {
    *to++ = static_cast<double>(task.begin);
    *to++ = static_cast<double>(task.end);
  }
  return rows;
}

Extent task_in(const Matrix& rows, Index task) {
  return {static_cast<Index>(rows.at(task, 0)), static_cast<Index>(rows.at(task, 1))};
}

List describe(const Program& program, const ParforJob& job) {
  // Ranks stop where they are, so those iterations that have run would not be the first ones.
  const auto pauses = job.pauses == ParforJob::Pauses::BetweenTasks ? ParforJob::Pauses::Never : job.pauses;
  const bool in_main = job.function == &program.main();
  List list({program.main_text(), program.fingerprint(), std::string(job.function->module->path),
             std::string(in_main ? "" : job.function->name()), job.start - job.function->steps.data(), job.range.first,
             job.range.increment, static_cast<Index>(job.range.last_iteration), job.depth, as_matrix(job.tasks),
             static_cast<int>(pauses), seconds_until_checkpoint(), ScriptClock::now(),
             checkpoint::journal() ? checkpoint::journal()->brief_for_rank() : ""});
  for (const ParforJob::Variable& variable : job.variables)
    list.entries.insert(list.entries.end(), {variable.slot, static_cast<int>(variable.role)});
  return list;
}

// Null if this rank sees other files than the driver.
const Function* function_for(Program& program, const std::vector<Value>& fields) {
  if (program.fingerprint() != fields[Fingerprint].integer()) return nullptr;
  return fields[Name].text().empty() ? &program.main() : program.function_in(fields[File].text(), fields[Name].text());
}

// It has copies of the InPlace variables to write to.
ParforJob job_for(const Function& function, std::span<const Value> inputs) {
  const std::vector<Value>& fields = inputs[0].as<List>().entries;
  ParforJob job{
      &function,
      &function.steps.at(fields[StartStep].integer()),
      {fields[First].integer(), fields[Increment].integer(), static_cast<std::uint64_t>(fields[Last].integer())},
      static_cast<int>(fields[Depth].integer()),
      {}};
  for (Index task = 0; task < fields[Tasks].matrix().rows(); ++task)
    job.tasks.push_back(task_in(fields[Tasks].matrix(), task));
  job.pauses = static_cast<ParforJob::Pauses>(fields[Pauses].integer());
  for (std::size_t i = 1, field = Variables; i < inputs.size(); ++i, field += 2) {
    job.variables.push_back(
        {static_cast<Slot>(fields[field].integer()), static_cast<Role>(fields[field + 1].integer()), inputs[i]});
    if (job.variables.back().role == Role::InPlace) job.variables.back().value.matrix().mutable_cells();
  }
  return job;
}

// A row for each cell that differs, with its offset and its new value.
Matrix changed_cells(const Matrix& before, const Matrix& after) {
  const auto differs = [old = before.cells(), now = after.cells()](Index i) {
    return std::bit_cast<std::uint64_t>(old[i]) != std::bit_cast<std::uint64_t>(now[i]);
  };
  Index count = 0;
  for (Index i = 0; i < after.size(); ++i) count += differs(i);
  Matrix changes = Matrix::uninitialized(count, 2);
  double* to = changes.mutable_cells();
  for (Index i = 0; i < after.size(); ++i) {
    if (!differs(i)) continue;
    *to++ = static_cast<double>(i);
    *to++ = after.cells()[i];
  }
  return changes;
}

void apply_changes(const Matrix& changes, Matrix& x) {
  double* cells = x.mutable_cells();
  for (Index i = 0; i < changes.rows(); ++i) cells[static_cast<Index>(changes.row(i)[0])] = changes.row(i)[1];
}

List run_share(Program& program, const Function& function, std::span<const Value> inputs, int rank, int ranks,
               lops::ProfiledLoop* profile = nullptr) {
  ParforJob job = job_for(function, inputs);
  job.profile = profile;
  const Index tasks = std::ssize(job.tasks);
  List changes(std::vector<Value>(ceil_div(tasks - rank, ranks))), cells;
  std::atomic<Index> next = rank, failed = no_task;
  std::string fault;
  std::mutex failing;
  const auto work = [&] {
    std::optional<ParforWorker> worker;
    for (Index task; job.goes_on_after(next - rank) && (task = next.fetch_add(ranks)) < std::min(tasks, failed.load());)
      try {
        if (!worker) worker.emplace(program, job);
        changes.entries[task / ranks] = List(worker->run(job.tasks[task], [&] { return task < failed; }));
      } catch (const std::exception& error) {
        const std::lock_guard lock(failing);
        if (task < failed) fault = error.what();
        failed = std::min(task, failed.load());
      }
  };
  run_as_parallel_work(
      [&] { job.seconds_at_work = run_workers(std::min<Index>(thread_count(), changes.size()), work); });
  for (std::size_t i = 0; i < job.variables.size(); ++i)
    cells.entries.push_back(job.variables[i].role == Role::InPlace
                                ? changed_cells(inputs[i + 1].matrix(), job.variables[i].value.matrix())
                                : Value());
  return List({"", failed.load(), fault, std::move(changes), std::move(cells), as_matrix(job.tasks),
               job.seconds_at_work, attention::wanted.signal.load(), ""});
}

// Places in the script mean nothing on another rank, so the driver meets the fault again by itself.
[[noreturn]] void repeat_failure(Program& program, const ParforJob& job, std::span<const Value> inputs,
                                 const List& report) {
  attention::stop_if_interrupted();
  const OutputCapture already_printed;
  ParforJob copy = job_for(*job.function, inputs);
  run_as_parallel_work(
      [&] { ParforWorker(program, copy).run(copy.tasks[report.entries[FailedTask].integer()], [] { return true; }); });
  throw Error(job.start->where, "an iteration of this parfor failed: {}", report.entries[Fault].text());
}

// Infinite if the value cannot travel.
double bytes_to_send(const Value& value, int depth = 0) {
  constexpr int deepest_lists = 100;
  if (depth > deepest_lists || (depth > 0 && lops::is_remote(value))) return infinity;
  if (value.is_matrix()) return hops::Facts::of(value).bytes();
  if (value.kind() == Kind::Frame) return 32 * static_cast<double>(value.as<Frame>().rows() * value.as<Frame>().cols());
  double bytes = 0;
  if (value.kind() == Kind::List)
    for (const Value& entry : value.as<List>().entries) bytes += bytes_to_send(entry, depth + 1);
  return bytes;
}

bool all_ranks_have_code(Program& program, const ParforJob& job) {
  Value question = describe(program, job);
  return std::ranges::all_of(mpi::spread_loop({&question, 1}, [](std::span<Value>, int, int) { return Value(true); }),
                             &Value::truth);
}

}  // namespace

int ranks_for_parfor(Program& program, const Function& function, const Step& start, const LoopRange& range,
                     std::span<const Value> values) {
  const ParforPlan& plan = *start.parfor;
  if (!lops::ranks_are_available() || plan.most_workers > 0 || range.last_iteration == 0) return 1;
  double bytes = 0;
  for (const Value& value : values) bytes += bytes_to_send(value);
  const int ranks = mpi::ranks_for_loop(bytes);
  // Few iterations over distributed matrices keep the ranks busier one after the other.
  const bool pays = std::ranges::any_of(values, lops::is_remote)
                        ? range.last_iteration + 1 >= static_cast<std::uint64_t>(ranks)
                        : plan.last_seconds > 5e-4 + bytes * 2e-9;
  if (ranks == 1 || !pays) return 1;
  if (!plan.ranks_have_code) plan.ranks_have_code = all_ranks_have_code(program, {&function, &start, range, 0, {}});
  return *plan.ranks_have_code ? ranks : 1;
}

void run_parfor_on_ranks(Program& program, ParforJob& job, Value* frame) {
  std::vector<Value> inputs = {describe(program, job)}, local_inputs;
  for (const ParforJob::Variable& variable : job.variables) inputs.push_back(variable.value);
  std::vector<Value> reports = mpi::spread_loop(inputs, [&](std::span<Value> values, int rank, int ranks) {
    local_inputs.assign(values.begin(), values.end());
    const auto start = this_moment();
    List report = run_share(program, *job.function, values, rank, ranks, job.profile);
    job.start->parfor->last_seconds = ranks * seconds_since(start);
    return Value(std::move(report));
  });
  const auto part = [](Value& report, Report field) -> Value& { return report.as_mutable<List>().entries[field]; };
  for (Value& report : reports) {
    write_output(part(report, Output).text());
    job.seconds_at_work += part(report, SecondsAtWork).real() / static_cast<double>(reports.size());
  }
  Value& worst =
      *std::ranges::min_element(reports, {}, [&](Value& report) { return part(report, FailedTask).integer(); });
  if (part(worst, FailedTask).integer() != no_task) repeat_failure(program, job, local_inputs, worst.as<List>());
  local_inputs.clear();
  for (Index task = 0; task < std::ssize(job.tasks); ++task) {
    Value& report = reports[task % std::ssize(reports)];
    Value& changes = part(report, TaskChanges).as_mutable<List>().entries[task / std::ssize(reports)];
    if (!changes.is_none()) merge_changes(job, std::move(changes.as_mutable<List>().entries), frame);
    job.tasks[task] = task_in(part(report, TasksLeft).matrix(), task);
  }
  for (Value& report : std::span(reports).subspan(1)) {
    if (!checkpoint::journal()) break;
    checkpoint::journal()->take_in(part(report, JournalReport).text());
    if (part(report, Signal).integer() == 0) continue;
    attention::wanted.signal = static_cast<int>(part(report, Signal).integer());
    schedule_checkpoint(0);
  }
  for (Value& report : reports)
    for (std::size_t i = 0; i < job.variables.size(); ++i)
      if (const Value& cells = part(report, ChangedCells).as<List>().entries[i]; cells.is_matrix())
        apply_changes(cells.matrix(), job.variables[i].value.matrix());
}

Value serve_parfor(const Script& script, std::span<Value> inputs, int rank, int ranks) {
  static Program* program = nullptr;
  const std::vector<Value>& fields = inputs[0].as<List>().entries;
  const Function* function = nullptr;
  try {
    if (!program) program = new Program({script.name, fields[Text].text(), script.arguments, script.library_folders});
    function = function_for(*program, fields);
  } catch (const Error&) {  // The driver then runs the loop alone.
  }
  if (fields[Tasks].matrix().rows() == 0) return function != nullptr;
  ScriptClock::set(fields[Clock].integer());
  std::optional<checkpoint::Journal> journal;
  if (!fields[JournalBrief].text().empty()) {
    journal.emplace(fields[JournalBrief].text());
    schedule_checkpoint(fields[SecondsToPause].real());
  }
  OutputCapture capture;
  List report = run_share(*program, *function, inputs, rank, ranks);
  report.entries[Output] = capture.take();
  if (journal) report.entries[JournalReport] = journal->report_to_driver();
  return report;
}

}  // namespace hoplop
