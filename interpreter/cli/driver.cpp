#include "interpreter/cli/driver.hpp"

#include <csignal>
#include <iostream>

#include "interpreter/check/check.hpp"
#include "interpreter/checkpoint/checkpoints.hpp"
#include "interpreter/cli/help.hpp"
#include "interpreter/cli/options.hpp"
#include "interpreter/cli/status.hpp"
#include "interpreter/prompt/prompt.hpp"
#include "interpreter/report/observer.hpp"
#include "interpreter/run/machine.hpp"
#include "interpreter/run/parfor_ranks.hpp"
#include "interpreter/run/watcher.hpp"
#include "lops/cluster.hpp"
#include "mpi_backend/session.hpp"
#include "runtime/base/budget.hpp"
#include "runtime/base/memory.hpp"
#include "runtime/base/parallel.hpp"
#include "runtime/base/scratch.hpp"
#include "runtime/checkpoint/folder.hpp"
#include "runtime/text/output.hpp"

namespace hoplop {
namespace {

void apply_to_process(const Options& options) {
  lops::settings() = options.settings;
  lops::settings().describe_location = [](Location where) { return source_map().describe(where); };
  limit_simd(options.simd);
  if (options.threads) set_thread_count(*options.threads);
  if (options.memory_bytes) set_memory_budget(*options.memory_bytes);
  set_scratch_folder(options.scratch_folder);
  report::prepare_process(options);
}

// Input that is no terminal may be the script. None at all is more likely a batch job that lost its argument, and
// under mpirun it cannot be told from a terminal.
void load_script(Options& options) {
  if (options.file) options.script.text = read_script(locate_main_script(*options.file));
  if (options.has_script || options.opens_prompt) return;
  options.script.name = "<stdin>";
  if (!lops::ranks_are_available()) options.script.text = read_script(std::cin);
  if (options.script.text.empty())
    throw Error("there is no script to run; give a file, -s TEXT, or -i for the prompt (-help lists the options)");
}

void check_script(Options& options) {
  if (options.report_page) report::check_page_path(*options.report_page);
  if (options.checkpoint_folder) checkpoint::check_folder(*options.checkpoint_folder);
  Program program(std::move(options.script));
  check::check_program(program);
}

void run_script(Options& options) {
  for (const std::string& note : options.notes) write_note("hoplop: note: " + note);
  check_scratch_folder();
  load_script(options);
  if (options.opens_prompt) return run_prompt(options.script);
  if (options.only_checks) return check_script(options);
  report::Observer observer(options);
  Program program(std::move(options.script));
  observer.observe([&] {
    if (!options.checkpoint_folder) return Machine(program, program.main()).run(program.main().steps[0].edges[0]);
    checkpoint::run(program, {*options.checkpoint_folder, options.checkpoint_seconds, HOPLOP_VERSION});
  });
}

void act(Options& options) {
  if (options.action == Options::Action::Help)
    write_output(options.help_topic ? help_on(*options.help_topic, options.script.library_folders) : usage());
  if (options.action == Options::Action::Version) write_output("hoplop " HOPLOP_VERSION "\n");
  if (options.action == Options::Action::Run) run_script(options);
  flush_output();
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
  // On every rank, and before MPI takes its time to start.
  std::optional<Watcher> watcher;
  if (options.action == Options::Action::Run && !options.opens_prompt)
    watcher.emplace(options.checkpoint_folder ? Watcher::Stops::AfterCheckpoint : Watcher::Stops::Process);
  const int status =
      mpi::run_session({options.threads.has_value(), options.action == Options::Action::Run, loop_share}, [&] {
        const int outcome = status_of([&] {
          if (bad_options) std::rethrow_exception(bad_options);
          act(options);
        });
        return watcher && outcome == 1 ? status_of_interruption().value_or(outcome) : outcome;
      });
  if (status == status_of_interruption()) pass_on_interruption();
  return status;
}

}  // namespace hoplop
