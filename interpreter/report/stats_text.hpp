#pragma once

#include "interpreter/report/summary.hpp"

namespace hoplop::report {

// What -stats prints: the totals, and the `top` costliest operators and lines.
std::string stats_text(const Summary& summary, std::size_t top);

}  // namespace hoplop::report
