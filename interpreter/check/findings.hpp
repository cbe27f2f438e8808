#pragma once

#include <map>

#include "interpreter/check/data_sets.hpp"
#include "interpreter/check/memory_estimate.hpp"
#include "interpreter/syntax/source_map.hpp"

namespace hoplop::check {

// What a check has found so far, and where in the script it is.
struct Findings {
  DataSets data_sets;
  MemoryEstimate memory;
  std::map<Location, std::string> warnings;

  std::vector<CallSite> calls;  // The outermost first.
  bool is_certain = true;       // Whether every run gets here, unless it has failed before.

  // The user's call of the bundled library, if the check is inside one.
  Location library_call = Location::Unknown;
};

}  // namespace hoplop::check
