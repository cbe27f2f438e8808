#pragma once

#include <atomic>
#include <chrono>
#include <optional>
#include <string>

#include "runtime/base/function_ref.hpp"
#include "runtime/base/index.hpp"

// What long work tells the progress line. Of several that nest or run side by side, the first one counts.
namespace hoplop {

// Names the work while it lives: "reading x.csv".
class Activity {
 public:
  // Set while there is a progress line. Without one these classes do nothing.
  static inline bool is_followed = false;

  explicit Activity(FunctionRef<std::string()> label);
  Activity(const Activity&) = delete;
  ~Activity();

  struct State {
    std::string label;
    std::chrono::steady_clock::time_point began, pass_began;
    Index done = 0;  // In this pass; both are 0 between passes.
    Index total = 0;
  };
  static std::optional<State> current();

 private:
  bool counts_ = false;
};

// One pass of the current activity over its items. Any thread may advance it.
class Pass {
 public:
  explicit Pass(Index total);
  Pass(const Pass&) = delete;
  ~Pass();

  void advance(Index items = 1) {
    if (counts_) done_.fetch_add(items, std::memory_order_relaxed);
  }

 private:
  friend class Activity;
  static inline std::atomic<Index> done_ = 0;
  bool counts_ = false;
};

}  // namespace hoplop
