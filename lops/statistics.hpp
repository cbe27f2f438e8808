#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "runtime/base/error.hpp"

namespace hoplop::lops {

// Charges the time of its own life to an operator at a place in the script. The name must outlive the run.
class Stopwatch {
 public:
  Stopwatch(std::string_view name, Location where) : name_(name), where_(where) {}
  Stopwatch(const Stopwatch&) = delete;
  ~Stopwatch();

 private:
  std::string_view name_;
  Location where_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// What -stats prints: the `top` costliest operators, and the peak of memory.
std::string statistics_report(int top);

}  // namespace hoplop::lops
