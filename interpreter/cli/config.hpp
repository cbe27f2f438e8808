#pragma once

#include <string>

#include "interpreter/cli/options.hpp"

namespace hoplop {

// Reads a SystemDS configuration file: `<root><key>value</key>...</root>`.
void apply_config(const std::string& path, Options& options);

}  // namespace hoplop
