#pragma once

#include "interpreter/report/summary.hpp"

namespace hoplop::report {

// What -report writes: one HTML page that needs no other file and runs no code. `failure` is empty if the run ended
// well.
std::string page_for(const Summary& summary, std::string_view script, std::string_view failure);

}  // namespace hoplop::report
