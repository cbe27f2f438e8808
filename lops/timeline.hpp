#pragma once

#include <array>
#include <cstddef>

#include "runtime/base/error.hpp"

namespace hoplop::lops {

// What a timeline shows: the operator at a Location, or one of these.
namespace activity {
constexpr Location other = Location::Unknown;
constexpr Location planning{0xFFFF'FFFF};
constexpr Location waiting{0xFFFF'FFFE};     // For other ranks.
constexpr Location moving{0xFFFF'FFFD};      // Inputs and results between the driver and the ranks.
constexpr Location loop_share{0xFFFF'FFFC};  // A rank's iterations of a parfor.
}  // namespace activity

// What was done when. Its size is fixed: the bins double in width as the run goes on, and each keeps its largest parts.
// It travels between ranks as plain bytes.
class Timeline {
 public:
  struct Part {
    Location activity = activity::other;
    float seconds = 0;
  };
  using Bin = std::array<Part, 8>;  // The first part is for `other`.
  static constexpr std::size_t bin_count = 512;

  // Times are seconds since the start. Only `share` of that stretch counts.
  void add(Location activity, double from, double to, double share = 1);
  void add(Timeline other);
  // Widens the bins until they reach that far.
  void cover(double seconds);

  double bin_seconds() const { return bin_seconds_; }
  const std::array<Bin, bin_count>& bins() const { return bins_; }

 private:
  void widen();

  double bin_seconds_ = 1e-5;
  std::array<Bin, bin_count> bins_;
};

}  // namespace hoplop::lops
