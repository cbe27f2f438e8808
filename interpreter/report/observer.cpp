#include "interpreter/report/observer.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "interpreter/report/page.hpp"
#include "interpreter/report/plan_dot.hpp"
#include "interpreter/report/stats_text.hpp"
#include "interpreter/run/machine.hpp"
#include "lops/statistics.hpp"
#include "runtime/base/attention.hpp"
#include "runtime/base/memory.hpp"
#include "runtime/io/ascii.hpp"
#include "runtime/io/output_file.hpp"
#include "runtime/io/staging.hpp"
#include "runtime/text/output.hpp"

namespace hoplop::report {
namespace {

void write_page(const std::string& path, std::string_view html) {
  check_page_path(path);  // The script may have written there.
  std::optional<io::StagedOutput> staged;
  if (!io::is_stream(path)) staged.emplace(path);
  flush_output();
  io::OutputFile file(staged ? staged->data() : path, {.shown_name = path, .durable = staged.has_value()});
  file.write(html);
  file.close();
  if (staged) staged->commit();
}

}  // namespace

void prepare_process(const Options& options) {
  if (options.settings.collect_statistics || options.report_page || options.explain_as_dot) enable_profiling();
}

void check_page_path(const std::string& path) {
  io::check_writable(path);
  std::error_code ignored;
  if (path.ends_with('/') || std::filesystem::is_directory(path, ignored))
    throw Error("-report needs the name of a file, and {} is a folder", path);
  const std::string extension = std::filesystem::path(path).extension();
  const bool is_page = equals_ignoring_case(extension, ".html") || equals_ignoring_case(extension, ".htm");
  if (!is_page && !io::is_stream(path) && std::filesystem::exists(path, ignored) &&
      !std::filesystem::is_empty(path, ignored))
    throw Error("-report replaces no file but one that ends in .html, and {} exists", path);
  if (std::filesystem::exists(path + ".mtd", ignored)) throw Error("-report replaces no data set, and {} is one", path);
}

Observer::Observer(const Options& options) : options_(options), script_name_(options.script.name) {
  if (options.report_page) check_page_path(*options.report_page);
  if (lops::is_profiling) lops::start_profile();
}

void Observer::observe(FunctionRef<void()> run) {
  seconds_compiling_ = seconds_since(start_);
  if (lops::is_profiling) lops::end_compilation();
  if (options_.explain_as_dot) {
    graph_output_ = io::Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    dup2(STDERR_FILENO, STDOUT_FILENO);
  }
  try {
    run();
  } catch (const RunError& error) {
    if (lops::is_profiling) report_failed_run(source_map().report(error, error.calls));
    throw;
  } catch (const std::exception& error) {
    if (lops::is_profiling) report_failed_run(error.what());
    throw;
  }
  report("");
}

void Observer::report_failed_run(std::string_view failure) const {
  // The interruption that ended the run would end the report too. It comes back for the exit status.
  const bool was_interrupted = attention::is_wanted(attention::Interrupt);
  attention::clear(attention::Interrupt);
  try {
    report(failure);
  } catch (const std::exception& fault) {  // The run's own error matters more.
    write_note(fmt::format("hoplop: note: the report is incomplete: {}", fault.what()));
  }
  if (was_interrupted) attention::request(attention::Interrupt);
}

void Observer::report(std::string_view failure) const {
  const bool prints_statistics = options_.settings.collect_statistics;
  if (options_.report_memory && !prints_statistics)
    write_output(fmt::format("Peak memory: {}\n", describe_bytes(lops::peak_resident_bytes())));
  if (prints_statistics || options_.report_page) {
    const Summary summary = summarize(seconds_compiling_);
    if (options_.report_page) write_page(*options_.report_page, page_for(summary, script_name_, failure));
    if (prints_statistics) write_output(stats_text(summary, options_.costliest_operations));
  }
  if (options_.explain_as_dot) {
    flush_output();
    dup2(graph_output_.get(), STDOUT_FILENO);
    write_output(plans_as_dot(lops::recorded_plans()));
  }
}

}  // namespace hoplop::report
