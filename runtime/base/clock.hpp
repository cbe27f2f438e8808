#pragma once

#include <chrono>
#include <cstdint>

namespace hoplop {

using Moment = std::chrono::steady_clock::time_point;

inline Moment this_moment() { return std::chrono::steady_clock::now(); }
inline double seconds_since(Moment start) { return std::chrono::duration<double>(this_moment() - start).count(); }

// The nanoseconds that time() gives. A resumed run sets them to go on from its checkpoint.
class ScriptClock {
 public:
  static std::int64_t now() { return offset_ + std::chrono::nanoseconds(this_moment().time_since_epoch()).count(); }
  static void set(std::int64_t nanoseconds) { offset_ += nanoseconds - now(); }

 private:
  static inline std::int64_t offset_ = 0;
};

}  // namespace hoplop
