#include "runtime/text/output.hpp"

#include <cerrno>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <string>
#include <system_error>
#include <thread>

#include "runtime/base/error.hpp"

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
    std::fputs(fmt::format("{}\n", line).c_str(), stderr);
  }

 private:
  static constexpr std::size_t unbuffered_writes = 200;
  static constexpr std::size_t buffer_bytes = 1 << 16;
  static constexpr std::chrono::milliseconds longest_wait{50};

  void drain() {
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
void write_note(std::string_view line) { output().note(line); }

}  // namespace hoplop
