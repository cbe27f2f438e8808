#pragma once

#include <chrono>

#include "interpreter/cli/options.hpp"

namespace hoplop::report {

// On every rank, before anything is planned.
void prepare_process(const Options& options);

// Gives the reports that the options ask for. It is made on the driver, before the script is compiled.
class Observer {
 public:
  explicit Observer(const Options& options);

  // Runs the script, and then reports, also if the run fails.
  void observe(FunctionRef<void()> run);

 private:
  void report() const;

  const Options& options_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double seconds_compiling_ = 0;
};

}  // namespace hoplop::report
