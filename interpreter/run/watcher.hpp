#pragma once

#include <csignal>
#include <optional>
#include <thread>
#include <vector>

namespace hoplop {

// While it lives, signals and timers reach the script through runtime/base/attention.hpp, and a terminal gets a
// progress line. It has a thread for what the script's own cannot do in the midst of a long operator.
// There may be only one at a time.
class Watcher {
 public:
  // What a signal stops.
  enum class Stops : std::uint8_t {
    Entry,            // Ctrl-C ends what was typed at the prompt, however long its operator takes.
    Process,          // Ctrl-C and SIGTERM end the script, or the process if an operator does not stop soon.
    AfterCheckpoint,  // The same for Ctrl-C; SIGTERM and SIGUSR1 ask for a checkpoint.
  };

  explicit Watcher(Stops stops);
  Watcher(const Watcher&) = delete;
  ~Watcher();

 private:
  void watch(const std::stop_token& stop) const;

  Stops stops_;
  std::vector<std::pair<int, struct sigaction>> former_handlers_;
  std::jthread thread_;
};

// Has the watcher ask for a checkpoint after this time, which may be infinite, in place of any earlier request.
void schedule_checkpoint(double seconds);
// Negative once it is overdue.
double seconds_until_checkpoint();

// The exit status of a script that Ctrl-C or SIGTERM has stopped.
std::optional<int> status_of_interruption();

// Whoever started a process that Ctrl-C stopped, such as a shell's loop, expects it to die of that signal.
void pass_on_interruption();

}  // namespace hoplop
