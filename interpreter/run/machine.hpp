#pragma once

#include <vector>

#include "interpreter/compile/program.hpp"
#include "interpreter/syntax/source_map.hpp"

namespace hoplop {

// An error at run time, with the calls that led to it, innermost first.
struct RunError : Error {
  explicit RunError(const Error& error) : Error(error) {}
  std::vector<CallSite> calls;
};

// Runs steps. All its state between two of them is data: a stack of variables, and one of calls.
class Machine {
 public:
  static constexpr std::size_t deepest_calls = 200'000;

  // Starts with a frame of unset variables for `function`. A parfor's worker is one level deeper than its owner.
  Machine(Program& program, const Function& function, int parfor_depth = 0);

  // That of the running function; calls may move it.
  Value* frame() { return variables_.data() + calls_.back().base; }

  // Runs from an edge of the first function until that returns or, in a parfor's worker, the iteration ends.
  // Throws a RunError.
  void run(const Edge& start);

 private:
  struct Activation {
    const Function* function;
    const Step* call;  // In the function below.
    std::size_t base;  // Of its frame.
  };

  const Function& function() const { return *calls_.back().function; }

  void dispatch(const Edge* edge);
  const Edge* carry_out_exit(const Step& step);
  const Edge* start_loop(const Step& step);
  const Edge* call(const Step& step);
  const Edge* call_dynamic(const Step& step);
  const Edge* finish_call(const Step& step);
  Value* reserve_frame(const Function& callee);
  const Edge* enter(const Function& callee, const Step& step);
  [[noreturn]] void fail(RunError error) const;

  Program& program_;
  int parfor_depth_;
  std::vector<Value> variables_;  // Those past the last frame are unset.
  std::vector<Activation> calls_;
  const Step* step_ = nullptr;  // The one that is running.
};

}  // namespace hoplop
