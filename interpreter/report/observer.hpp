#pragma once

#include "interpreter/cli/options.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/io/descriptor.hpp"

namespace hoplop::report {

// On every rank, before anything is planned.
void prepare_process(const Options& options);

// Throws unless the page of -report can be written there without loss.
void check_page_path(const std::string& path);

// Gives the reports that the options ask for. It is made on the driver, before the script is compiled.
class Observer {
 public:
  explicit Observer(const Options& options);

  // Runs the script, and then reports, also if the run fails.
  void observe(FunctionRef<void()> run);

 private:
  void report(std::string_view failure) const;
  void report_failed_run(std::string_view failure) const;

  const Options& options_;
  std::string script_name_;
  Moment start_ = this_moment();
  double seconds_compiling_ = 0;
  io::Descriptor graph_output_;  // With -explain dot: the real stdout, which gets nothing but the graph.
};

}  // namespace hoplop::report
