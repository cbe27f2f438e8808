#include "interpreter/report/observer.hpp"

#include "interpreter/report/stats_text.hpp"
#include "lops/statistics.hpp"
#include "runtime/base/memory.hpp"
#include "runtime/text/output.hpp"

namespace hoplop::report {

void prepare_process(const Options& options) {
  if (options.settings.collect_statistics) enable_profiling();
}

Observer::Observer(const Options& options) : options_(options) {
  if (lops::is_profiling) lops::start_profile();
}

void Observer::observe(FunctionRef<void()> run) {
  seconds_compiling_ = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  try {
    run();
  } catch (const Error&) {
    try {
      report();
    } catch (const std::exception& fault) {  // The run's own error matters more.
      write_note(fmt::format("hoplop: note: there is no report: {}", fault.what()));
    }
    throw;
  }
  report();
}

void Observer::report() const {
  if (options_.settings.collect_statistics)
    write_output(stats_text(summarize(seconds_compiling_), options_.costliest_operations));
  else if (options_.report_memory)
    write_output(fmt::format("Peak memory: {}\n", describe_bytes(lops::peak_resident_bytes())));
}

}  // namespace hoplop::report
