#pragma once

#include <chrono>
#include <cstdint>

namespace hoplop {

// The nanoseconds that time() gives. A resumed run sets them to go on from its checkpoint.
class ScriptClock {
 public:
  static std::int64_t now() {
    return offset_ + std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  }
  static void set(std::int64_t nanoseconds) { offset_ += nanoseconds - now(); }

 private:
  static inline std::int64_t offset_ = 0;
};

}  // namespace hoplop
