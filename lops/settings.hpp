#pragma once

#include <cstdint>
#include <string>

#include "runtime/base/error.hpp"
#include "runtime/base/index.hpp"

namespace hoplop::lops {

enum class ExecMode : std::uint8_t { SingleNode, Hybrid, Mpi };

// The choices of the command line that plans follow. They are set once, before anything runs.
struct Settings {
  bool optimize = true;  // Rewrites and fusion.
  ExecMode exec = ExecMode::Hybrid;
  Index block_size = 1000;
  bool explain_hops = false;  // Print each plan on stdout when it is made.
  bool explain_lops = false;
  bool collect_statistics = false;
  // "fit.dml:7", for plans and reports.
  std::string (*describe_location)(Location) = nullptr;
};

Settings& settings();

}  // namespace hoplop::lops
