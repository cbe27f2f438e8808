#include "runtime/base/progress.hpp"

#include <mutex>

namespace hoplop {
namespace {

constinit std::mutex mutex;
constinit std::optional<Activity::State> state;

}  // namespace

Activity::Activity(FunctionRef<std::string()> label) {
  if (!is_followed) return;
  const std::lock_guard lock(mutex);
  counts_ = !state;
  if (counts_) state = {label(), std::chrono::steady_clock::now()};
}

Activity::~Activity() {
  if (!counts_) return;
  const std::lock_guard lock(mutex);
  state.reset();
}

std::optional<Activity::State> Activity::current() {
  const std::lock_guard lock(mutex);
  if (state) state->done = state->total > 0 ? Pass::done_.load() : 0;
  return state;
}

Pass::Pass(Index total) {
  if (!Activity::is_followed) return;
  const std::lock_guard lock(mutex);
  counts_ = state && state->total == 0 && total > 0;
  if (!counts_) return;
  state->pass_began = std::chrono::steady_clock::now();
  state->total = total;
  done_ = 0;
}

Pass::~Pass() {
  if (!counts_) return;
  const std::lock_guard lock(mutex);
  if (state) state->total = 0;
}

}  // namespace hoplop
