#include "interpreter/run/parfor_worker.hpp"

#include "runtime/base/clock.hpp"
#include "runtime/base/parallel.hpp"
#include "runtime/value/write_log.hpp"

namespace hoplop {
namespace {

using Role = ParforJob::Role;

void replay(WriteLog& log, Value& target) {
  const hops::Operator& assign = hops::get_operator("[]=");
  for (auto& [value, row_from, row_to, col_from, col_to] : log.writes) {
    Value arguments[] = {std::move(target), std::move(value), row_from, row_to, col_from, col_to};
    target = assign.call(arguments);
  }
}

void add(Value contribution, Value& total) {
  Value arguments[] = {std::move(total), std::move(contribution)};
  total = hops::get_operator("+").call(arguments);
}

}  // namespace

ParforWorker::ParforWorker(Program& program, ParforJob& job)
    : job_(job), profile_(job.profile), machine_(program, *job.function, job.depth) {
  Value* const frame = machine_.frame();
  for (ParforJob::Variable& variable : job.variables) {
    if (variable.role == Role::Read) frame[variable.slot] = variable.value;
    if (variable.role == Role::Private) privates_.push_back(variable.slot);
    if (variable.role == Role::InPlace) frame[variable.slot] = variable.value.matrix().write_through_alias();
    if (variable.role == Role::Lent) frame[variable.slot] = std::move(variable.value);
  }
}

ParforChanges ParforWorker::run(Extent& iterations, FunctionRef<bool()> is_wanted) {
  for (const ParforJob::Variable& variable : job_.variables) {
    Value& own = machine_.frame()[variable.slot];
    if (variable.role == Role::Logged) own = variable.value.as<WriteLog>();
    if (variable.role == Role::Summed) own = variable.value;
  }
  const bool may_pause = job_.pauses == ParforJob::Pauses::BetweenIterations;
  Index next = iterations.begin;
  while (next < iterations.end && is_wanted()) {
    Value* const frame = machine_.frame();
    for (const Slot slot : privates_) frame[slot] = {};
    frame[job_.start->results[0]] = job_.range.at(next++);
    machine_.run(job_.start->edges[0]);
    if (job_.progress) job_.progress->advance();
    if (may_pause && ParforJob::is_pause_wanted()) break;
  }
  iterations.begin = next;
  ParforChanges changes(job_.variables.size());
  for (std::size_t i = 0; i < changes.size(); ++i)
    if (job_.variables[i].role >= Role::Logged) changes[i] = std::move(machine_.frame()[job_.variables[i].slot]);
  return changes;
}

double run_workers(Index count, FunctionRef<void()> work) {
  const auto began = this_moment();
  std::atomic<double> mean = 0;
  parallel_each(count, [&](Index /*unused*/) {
    work();
    mean += seconds_since(began) / static_cast<double>(count);
  });
  return mean;
}

void merge_changes(const ParforJob& job, ParforChanges changes, Value* frame) {
  for (std::size_t i = 0; i < changes.size(); ++i) try {
      Value& target = frame[job.variables[i].slot];
      const Role role = job.variables[i].role;
      if (role == Role::Logged) replay(changes[i].as_mutable<WriteLog>(), target);
      if (role == Role::Summed) add(std::move(changes[i]), target);
      if (role == Role::Lent) target = std::move(changes[i]);
    } catch (Error& error) {
      error.locate(job.variables[i].first_write);
      throw;
    }
}

}  // namespace hoplop
