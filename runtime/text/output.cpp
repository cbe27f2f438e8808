#include "runtime/text/output.hpp"

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string>
#include <system_error>
#include <thread>

#include "runtime/base/attention.hpp"
#include "runtime/base/error.hpp"
#include "runtime/text/characters.hpp"

namespace hoplop {
namespace {

// A script that prints little has each text written at once. One that prints a lot gets a buffer, and a thread
// that empties it on a timer, so that the log of a batch job is up to date during a long computation.
class Output {
 public:
  void write(std::string_view text) {
    const std::lock_guard lock(mutex_);
    if (captured_) {
      *captured_ += text;
      return;
    }
    waiting_ += text;
    if (++writes_ <= unbuffered_writes || waiting_.size() >= buffer_bytes) drain();
    if (writes_ == unbuffered_writes)
      timer_ = std::jthread([this](const std::stop_token& stop) { drain_on_timer(stop); });
    check();
  }

  void capture_in(std::string* text) {
    const std::lock_guard lock(mutex_);
    captured_ = text;
  }

  void flush() {
    const std::lock_guard lock(mutex_);
    drain();
    check();
  }

  void note(std::string_view line) {
    const std::lock_guard lock(mutex_);
    drain();
    set_status("");
    // The terminal has echoed "^C".
    const bool follows_echo = attention::wanted.signal == SIGINT && isatty(STDERR_FILENO);
    std::fputs(fmt::format("{}{}\n", follows_echo ? "\r" : "", line).c_str(), stderr);
  }

  void show_status(std::string_view line) {
    const std::lock_guard lock(mutex_);
    if (!has_yielded_ && tcgetpgrp(STDERR_FILENO) == getpgrp()) set_status(line);
    status_hides_output_ = !status_.empty() && isatty(STDOUT_FILENO);
  }

  void yield() {
    const std::lock_guard lock(mutex_);
    drain();
    set_status("");
    has_yielded_ = true;
  }

 private:
  static constexpr std::size_t unbuffered_writes = 200;
  static constexpr std::size_t buffer_bytes = 1 << 16;
  static constexpr std::chrono::milliseconds longest_wait{50};

  // Wrapping is off, so that it stays one line and can be wiped, however wide its characters are.
  void set_status(std::string_view line) {
    if (line == status_) return;
    status_ = line;
    winsize size = {};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    std::string shown = fmt::format("{:.{}}", line, size.ws_col > 0 ? size.ws_col - 1 : 200);
    for (char& c : shown) c = static_cast<unsigned char>(c) < ' ' ? '?' : c;
    std::fputs(line.empty() ? "\r\x1b[K" : fmt::format("\r\x1b[K\x1b[?7l{}\x1b[?7h", shown).c_str(), stderr);
  }

  void drain() {
    if (waiting_.empty()) return;
    if (status_hides_output_) set_status("");
    if (std::fwrite(waiting_.data(), 1, waiting_.size(), stdout) < waiting_.size() || std::fflush(stdout) != 0)
      fault_ = errno;
    waiting_.clear();
  }

  void drain_on_timer(const std::stop_token& stop) {
    std::condition_variable_any wake;
    std::unique_lock lock(mutex_);
    while (!stop.stop_requested()) {
      wake.wait_for(lock, stop, longest_wait, [] { return false; });
      drain();
    }
  }

  void check() const {
    if (fault_ != 0) throw Error("cannot write to the standard output: {}", std::generic_category().message(fault_));
  }

  std::mutex mutex_;
  std::string waiting_;
  std::string* captured_ = nullptr;
  std::size_t writes_ = 0;
  int fault_ = 0;
  std::string status_;
  bool status_hides_output_ = false;
  bool has_yielded_ = false;
  std::jthread timer_;
};

Output& output() {
  static Output instance;
  return instance;
}

}  // namespace

OutputCapture::OutputCapture() { output().capture_in(&text_); }
OutputCapture::~OutputCapture() { output().capture_in(nullptr); }

void write_output(std::string_view text) { output().write(text); }
void flush_output() { output().flush(); }
void write_note(std::string_view line) { output().note(printable_lines(line)); }

// Prints that go into a pipe may come to the terminal through another program, at any moment.
bool can_show_status_line() {
  const char* terminal = std::getenv("TERM");
  struct stat out = {};
  return isatty(STDERR_FILENO) && terminal && std::string_view(terminal) != "dumb" && fstat(STDOUT_FILENO, &out) == 0 &&
         !S_ISFIFO(out.st_mode) && !S_ISSOCK(out.st_mode);
}

void show_status_line(std::string_view line) { output().show_status(printable(line)); }
void yield_terminal() { output().yield(); }

}  // namespace hoplop
