#pragma once

#include <string>
#include <vector>

namespace hoplop {

// Does what the words after the program's name ask for, and gives the exit status.
int run_command_line(const std::vector<std::string>& words);

}  // namespace hoplop
