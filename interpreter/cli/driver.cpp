#include "interpreter/cli/driver.hpp"

#include <csignal>

#include "interpreter/cli/help.hpp"
#include "interpreter/cli/options.hpp"
#include "interpreter/report/observer.hpp"
#include "interpreter/run/machine.hpp"
#include "interpreter/run/parfor_ranks.hpp"
#include "mpi_backend/session.hpp"
#include "runtime/base/budget.hpp"
#include "runtime/base/memory.hpp"
#include "runtime/base/parallel.hpp"
#include "runtime/base/scratch.hpp"
#include "runtime/text/output.hpp"

namespace hoplop {
namespace {

void apply_to_process(const Options& options) {
  lops::settings() = options.settings;
  lops::settings().describe_location = [](Location where) { return source_map().describe(where); };
  if (options.threads) set_thread_count(*options.threads);
  if (options.memory_bytes) set_memory_budget(*options.memory_bytes);
  set_scratch_folder(options.scratch_folder);
  report::prepare_process(options);
}

void run_script(Options& options) {
  for (const std::string& note : options.notes) write_note("hoplop: note: " + note);
  check_scratch_folder();
  if (options.file) options.script.text = read_script(locate_main_script(*options.file));
  report::Observer observer(options);
  Program program(std::move(options.script));
  observer.observe([&] { Machine(program, program.main()).run(program.main().steps[0].edges[0]); });
}

void act(Options& options) {
  if (options.action == Options::Action::Help)
    write_output(options.help_topic ? help_on(*options.help_topic, options.script.library_folders) : usage());
  if (options.action == Options::Action::Version) write_output("hoplop " HOPLOP_VERSION "\n");
  if (options.action == Options::Action::Run) run_script(options);
  flush_output();
}

int status_of(FunctionRef<void()> work) {
  try {
    work();
    return 0;
  } catch (const RunError& error) {
    write_note(source_map().report(error, error.calls));
  } catch (const Error& error) {
    write_note(source_map().report(error, {}));
  } catch (const std::bad_alloc& failure) {
    write_note(fmt::format("hoplop: error: {}", message_of(failure)));
  } catch (const std::exception& error) {
    write_note(fmt::format("hoplop: internal error: {}", error.what()));
  }
  return 1;
}

}  // namespace

int run_command_line(const std::vector<std::string>& words) {
  // A closed pipe, or a file past its size limit, then fails a write, which is reported.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // Every rank needs the settings, but only the driver reports a fault in them.
  Options options;
  std::exception_ptr bad_options;
  try {
    options = parse_options(words);
    apply_to_process(options);
  } catch (...) {
    bad_options = std::current_exception();
  }
  const auto loop_share = [&](std::span<Value> inputs, int rank, int ranks) {
    return serve_parfor(options.script, inputs, rank, ranks);
  };
  return mpi::run_session({options.threads.has_value(), loop_share}, [&] {
    return status_of([&] {
      if (bad_options) std::rethrow_exception(bad_options);
      act(options);
    });
  });
}

}  // namespace hoplop
