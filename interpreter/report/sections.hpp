#pragma once

#include "interpreter/report/summary.hpp"

// The larger parts of the page, as HTML. Each has a bounded size, however long the script or the run.
namespace hoplop::report {

// The operators that have a colour of their own: the style sheet's c0, c1, ...
constexpr std::size_t coloured_operators = 8;

std::string script_section(const Summary& summary);
std::string plans_section(const Summary& summary);
std::string timeline_section(const Summary& summary);

}  // namespace hoplop::report
