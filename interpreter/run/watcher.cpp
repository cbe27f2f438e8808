#include "interpreter/run/watcher.hpp"

#include <semaphore.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <mutex>
#include <system_error>

#include "interpreter/run/machine.hpp"
#include "interpreter/run/progress_line.hpp"
#include "runtime/base/attention.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/base/progress.hpp"
#include "runtime/text/output.hpp"

namespace hoplop {
namespace {

// In seconds. mpirun kills its ranks a second after it has sent them SIGTERM.
constexpr double patience_with_operator = 0.4;
constexpr double patience_with_all_else = 4;
constexpr double between_looks = 0.1;

sem_t wake_up;  // Unlike a condition variable, it may be used in a signal handler.
std::atomic<bool> was_interrupted = false;
std::atomic<double> checkpoint_due = infinity;
std::mutex scheduling;  // So that no request is made for a time that was just put off.

double seconds_now() { return seconds_since({}); }

void sleep_until(double seconds) {
  constexpr double longest = 1e6;
  seconds = std::min(seconds, seconds_now() + longest);
  const auto whole = static_cast<time_t>(seconds);
  const timespec deadline{whole, static_cast<long>((seconds - static_cast<double>(whole)) * 999'999'999)};
  sem_clockwait(&wake_up, CLOCK_MONOTONIC, &deadline);
}

template <attention::Reason reason>
void on_signal(int signal) {
  if (was_interrupted && reason == attention::Checkpoint) return;
  const int saved = errno;
  attention::wanted.signal = signal;
  if (reason == attention::Checkpoint) checkpoint_due = std::min<double>(checkpoint_due, seconds_now());
  if (reason == attention::Interrupt) was_interrupted = true;
  attention::request(reason);
  sem_post(&wake_up);
  errno = saved;
}

// Gives the time at which to look again.
double request_checkpoint_if_due(double now) {
  const std::lock_guard lock(scheduling);
  if (now < checkpoint_due) return checkpoint_due;
  attention::request(attention::Checkpoint);
  return infinity;
}

void die_of(int signal) {
  std::signal(signal, SIG_DFL);
  raise(signal);
}

// Gives up on a script that has not stopped by itself. A write stops between its pieces, and then has to tidy up.
void insist(double seconds_waited) {
  if (seconds_waited < patience_with_operator) return;
  const std::optional<RunError> error = Machine::error_in_main(attention::interruption());
  if ((!error || attention::WriteUnderWay::count > 0) && seconds_waited < patience_with_all_else) return;
  alarm(2);  // The output may be a pipe that nobody reads.
  if (error) write_note(source_map().report(*error, error->calls));
  die_of(attention::wanted.signal);
}

// For one who has to wait, and wonders whether the signal has arrived.
void explain_delay(std::string_view what_else) {
  const std::optional<RunError> error = Machine::error_in_main(Error(""));
  if (error)
    write_note(fmt::format("hoplop: note: stopping once the work at {} has ended{}",
                           source_map().describe(error->where()), what_else));
}

}  // namespace

Watcher::Watcher(Stops stops) : stops_(stops) {
  sem_init(&wake_up, 0, 0);
  was_interrupted = false;
  attention::wanted.signal = 0;
  attention::clear(attention::Any);
  Activity::is_followed = can_show_status_line();
  const auto handle = [&](int signal, void (*handler)(int)) {
    struct sigaction action = {}, former = {};
    action.sa_handler = handler;
    action.sa_flags = SA_RESTART;
    sigaction(signal, nullptr, &former);
    if (signal == SIGINT && former.sa_handler == SIG_IGN) return;  // As for a job that a script put in the background.
    sigaction(signal, &action, nullptr);
    former_handlers_.emplace_back(signal, former);
  };
  handle(SIGINT, on_signal<attention::Interrupt>);
  if (stops == Stops::Process) handle(SIGTERM, on_signal<attention::Interrupt>);
  if (stops == Stops::AfterCheckpoint) {
    for (const int signal : {SIGTERM, SIGUSR1}) handle(signal, on_signal<attention::Checkpoint>);
    former_handlers_.resize(former_handlers_.size() - 2);  // One that comes late must not spoil the exit status.
  }
  try {
    thread_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
  } catch (const std::system_error& fault) {  // Signals still reach the script between its steps.
    if (stops == Stops::AfterCheckpoint)
      write_note(fmt::format("hoplop: warning: only signals will cause checkpoints, as no thread can be started: {}",
                             fault.what()));
  }
}

Watcher::~Watcher() {
  thread_.request_stop();
  sem_post(&wake_up);
  if (thread_.joinable()) thread_.join();
  if (std::exchange(Activity::is_followed, false)) show_status_line("");
  for (const auto& [signal, former] : former_handlers_) sigaction(signal, &former, nullptr);
}

void Watcher::watch(const std::stop_token& stop) const {
  double signalled = infinity, interrupted = infinity;
  bool has_explained = false;
  while (!stop.stop_requested()) {
    const double now = seconds_now();
    const double next_request = request_checkpoint_if_due(now);
    if (attention::wanted.signal != 0) signalled = std::min(signalled, now);
    if (was_interrupted) interrupted = std::min(interrupted, now);
    if (stops_ != Stops::Entry) insist(now - interrupted);
    if (now - signalled > 2 && attention::is_wanted(attention::Interrupt | attention::Checkpoint) &&
        !std::exchange(has_explained, true))
      explain_delay(interrupted == infinity ? " and a checkpoint is saved" : "");
    if (Activity::is_followed) update_progress_line();
    const bool looks_again = Activity::is_followed || signalled != infinity;
    sleep_until(std::min(next_request, looks_again ? now + between_looks : infinity));
  }
}

void schedule_checkpoint(double seconds) {
  const std::lock_guard lock(scheduling);
  checkpoint_due = seconds_now() + seconds;
  attention::clear(attention::Checkpoint);
  if (attention::wanted.signal != 0) {
    checkpoint_due = seconds_now();
    attention::request(attention::Checkpoint);
  }
  sem_post(&wake_up);
}

double seconds_until_checkpoint() { return checkpoint_due - seconds_now(); }

std::optional<int> status_of_interruption() {
  return was_interrupted ? std::optional(128 + attention::wanted.signal) : std::nullopt;
}

void pass_on_interruption() { die_of(attention::wanted.signal); }

}  // namespace hoplop
