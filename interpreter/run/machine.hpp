#pragma once

#include <functional>
#include <vector>

#include "interpreter/compile/program.hpp"
#include "interpreter/run/operands.hpp"
#include "interpreter/syntax/source_map.hpp"
#include "runtime/base/attention.hpp"

namespace hoplop {

// An error at run time, with the calls that led to it, innermost first.
struct RunError : Error {
  explicit RunError(const Error& error) : Error(error) {}
  std::vector<CallSite> calls;
};

// Where a step begins, as near as the script tells.
Location location_of(const Step& step);

// Runs steps. All its state between two of them is data: a stack of variables, and one of calls.
class Machine {
 public:
  static constexpr std::size_t deepest_calls = 200'000;

  // A function that is under way.
  struct Call {
    const Function* function;
    const Step* step;  // In all but the innermost, the one that has called the next.
    const Value* frame = nullptr;
  };

  // Where the innermost function stands between two steps: about to follow an edge of one, or amid its parfor.
  struct Pause {
    const Step* step = nullptr;
    int edge = 0;
    std::vector<Extent> parfor_left;  // The iterations that have not run, counted from 0.
    double seconds_idle = 0;          // That its workers have waited for the slowest, on average.
  };

  // Starts with a frame of unset variables for `function`. A parfor's worker is one level deeper than its owner.
  Machine(Program& program, const Function& function, int parfor_depth = 0);

  // That of the running function; calls may move it.
  Value* frame() { return variables_.data() + calls_.back().base; }

  // Runs from an edge of the first function until that returns or, in a parfor's worker, the iteration ends.
  // Throws a RunError.
  void run(const Edge& start);

  // `save` is called between steps for as long as the attention for a Checkpoint is wanted.
  void on_checkpoint(std::function<void(const Pause&)> save) { save_ = std::move(save); }
  // Up to `most` of them, from the outermost on. The innermost is at this step.
  std::vector<Call> calls(const Step* innermost, std::size_t most = SIZE_MAX) const;
  // To resume: open the calls again, fill each `frame`, and run on from the pause.
  void reenter(const Function& callee, const Step& site);
  void run(Pause pause);

  // For another thread to tell where a machine that is no parfor's worker is stuck, if one is running.
  // `look` gets its outer calls, whose frames it must not touch, and the operator that it began last.
  static void look_into_main(FunctionRef<void(std::span<const Call>, Location)> look);
  static std::optional<RunError> error_in_main(const Error& error);

 private:
  struct Activation {
    const Function* function;
    const Step* call;  // In the function below.
    std::size_t base;  // Of its frame.
  };

  const Function& function() const { return *calls_.back().function; }

  void run_from(FunctionRef<const Edge*()> start);
  void dispatch(const Edge* edge);
  const Edge* carry_out_exit(const Step& step);
  void attend(const Edge* edge);
  bool run_in_parallel(const Step& step, const LoopRange& range, std::vector<Extent> iterations);
  const Edge* start_loop(const Step& step);
  const Edge* call(const Step& step);
  const Edge* call_dynamic(const Step& step);
  const Edge* finish_call(const Step& step);
  Value* reserve_frame(const Function& callee);
  const Edge* enter(const Function& callee, const Step& step);
  RunError located(RunError error) const;

  Program& program_;
  int parfor_depth_;
  unsigned attends_to_;  // A mask of attention::Reason.
  std::function<void(const Pause&)> save_;
  std::vector<Value> variables_;  // Those past the last frame are unset.
  std::vector<Activation> calls_;
  const Step* step_;  // The last one at which the executor has handed back.
};

}  // namespace hoplop
