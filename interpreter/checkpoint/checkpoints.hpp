#pragma once

#include <optional>
#include <stdexcept>
#include <string>

#include "interpreter/compile/program.hpp"

namespace hoplop::checkpoint {

struct Settings {
  std::string folder;
  std::optional<double> seconds_between;
  std::string release;  // Of this program.
};

// Ends a script that has saved its state because a signal asked it to stop.
struct Suspended : std::runtime_error {
  static constexpr int exit_status = 75;  // EX_TEMPFAIL: try again.
  using std::runtime_error::runtime_error;
};

// Runs a script from the newest whole checkpoint in the folder, or from its start, and saves new ones as it goes.
// It needs a Watcher.
void run(Program& program, const Settings& settings);

}  // namespace hoplop::checkpoint
