#pragma once

#include <atomic>

#include "runtime/base/error.hpp"

// How signals and timers reach a running script: they set a bit, which loops test now and then.
namespace hoplop::attention {

enum Reason : unsigned {
  Interrupt = 1,   // Any thread stops by throwing. The bit stays set until the script has stopped.
  Checkpoint = 2,  // The main machine saves its state between two steps.
  Progress = 4,    // The main machine tells where its loops are.
  Any = Interrupt | Checkpoint | Progress,
};

// It has a cache line of its own, so that testing it stays cheap on every thread.
struct alignas(64) Wanted {
  std::atomic<unsigned> reasons = 0;
  std::atomic<int> signal = 0;  // The one that asks the script to stop, if any has.
};
inline constinit Wanted wanted;

// A signal handler may call these three.
inline bool is_wanted(unsigned reasons) { return (wanted.reasons.load(std::memory_order_relaxed) & reasons) != 0; }
inline void request(Reason reason) { wanted.reasons.fetch_or(reason); }
inline void clear(Reason reason) { wanted.reasons.fetch_and(~static_cast<unsigned>(reason)); }

// What a script that is interrupted fails with.
Error interruption();
[[noreturn]] void throw_interruption();

// For long work to call between its pieces.
inline void stop_if_interrupted() {
  if (is_wanted(Interrupt)) [[unlikely]]
    throw_interruption();
}

// A process that does not stop in time is ended, but not while one of these lives, which has files to tidy up.
struct WriteUnderWay {
  WriteUnderWay() { ++count; }
  WriteUnderWay(const WriteUnderWay&) = delete;
  ~WriteUnderWay() { --count; }

  static inline constinit std::atomic<int> count = 0;
};

// The operator that this thread began last, by which one that does not stop can be named.
inline constinit thread_local std::atomic<Location> running_operator = Location::Unknown;

}  // namespace hoplop::attention
