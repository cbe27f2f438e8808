#pragma once

#include <chrono>

#include "lops/profile.hpp"

namespace hoplop::mpi {

// What this rank does for the driver's requests, and when. It keeps nothing unless the run is profiled.
class RankLog {
 public:
  // Ends the activity before, if there is one. The waits for other ranks during it are set apart.
  void begin(Location activity);
  void end();

  // A collective. On the driver it gives each rank's RankProfile, as bytes.
  std::vector<Value> gather();

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point origin_ = Clock::now();
  std::optional<Location> activity_;
  double since_ = 0;
  double waited_before_ = 0;
  lops::RankProfile profile_;
};

}  // namespace hoplop::mpi
