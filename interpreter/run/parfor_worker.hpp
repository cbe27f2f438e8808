#pragma once

#include <vector>

#include "interpreter/run/machine.hpp"
#include "interpreter/run/operands.hpp"
#include "lops/statistics.hpp"
#include "runtime/base/progress.hpp"

namespace hoplop {

// All that a worker needs to run iterations of one parfor. It holds values, and no pointer into the owner's frame.
struct ParforJob {
  enum class Role : std::uint8_t {
    Read,     // Each worker gets the value. What it does to it stays with the worker.
    Private,  // Unset at the start of each iteration.
    InPlace,  // A dense matrix of which each iteration writes its own cells, straight into the owner's memory.
    Logged,   // The value is an empty WriteLog; the change is that log, filled.
    Summed,   // A matrix that starts as zeros; the change is what was added.
    Lent,     // Moved to a lone worker, which runs all iterations; the change is its new value.
  };
  // Where the workers may stop for a checkpoint.
  enum class Pauses : std::uint8_t { Never, BetweenTasks, BetweenIterations };
  struct Variable {
    Slot slot;
    Role role;
    Value value;
    Location first_write = Location::Unknown;
  };

  const Function* function;
  const Step* start;
  LoopRange range;
  int depth;  // The parfors around the body, this one included.
  std::vector<Variable> variables;
  std::vector<Extent> tasks;  // Runs of iterations, counted from 0. Each shrinks to what is left of it.
  Pauses pauses = Pauses::Never;
  lops::ProfiledLoop* profile = nullptr;
  Pass* progress = nullptr;
  double seconds_at_work = 0;  // Once it has run: the mean over its workers.

  // Whether to begin another task, after so many. The first iteration always runs, so that pauses cannot stall the
  // loop.
  bool goes_on_after(Index begun) const { return begun == 0 || pauses == Pauses::Never || !is_pause_wanted(); }
  static bool is_pause_wanted() { return attention::is_wanted(attention::Checkpoint); }
};

// For each of a job's variables, what some iterations did to it; unset where its role has no change.
using ParforChanges = std::vector<Value>;

class ParforWorker {
 public:
  // Takes the values of the job's Lent variables.
  ParforWorker(Program& program, ParforJob& job);

  // Takes iterations from the front until none is left or the job pauses. Also stops, with no meaningful changes, once
  // `is_wanted` says no.
  ParforChanges run(Extent& iterations, FunctionRef<bool()> is_wanted);

 private:
  const ParforJob& job_;
  lops::ProfiledWorker profile_;
  Machine machine_;
  std::vector<Slot> privates_;
};

// Calls `work` on that many workers side by side, and gives the mean of the seconds that they took.
double run_workers(Index count, FunctionRef<void()> work);

// Applies changes to the frame that the loop belongs to. Call it in the order of the iterations.
void merge_changes(const ParforJob& job, ParforChanges changes, Value* frame);

}  // namespace hoplop
