#pragma once

#include <map>
#include <string_view>

#include "lops/statistics.hpp"

namespace hoplop::mpi {

// How often each method and each kind of movement has run, for -stats.
inline std::map<std::string_view, Index>& usage() {
  static std::map<std::string_view, Index> counts;
  return counts;
}

inline void count_use(std::string_view literal) {
  if (lops::is_profiling) ++usage()[literal];
}

}  // namespace hoplop::mpi
