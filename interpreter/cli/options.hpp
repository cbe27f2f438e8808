#pragma once

#include <optional>
#include <string>
#include <vector>

#include "interpreter/compile/program.hpp"
#include "lops/settings.hpp"
#include "runtime/simd/limit.hpp"

namespace hoplop {

// What the command line asks for.
struct Options {
  enum class Action : std::uint8_t { Run, Help, Version, Nothing };

  Action action = Action::Run;
  std::optional<std::string> help_topic;
  std::optional<std::string> file;  // Of the script; without one, `script` has its text already.
  Script script;
  bool has_script = false;
  bool opens_prompt = false;
  lops::Settings settings;
  std::optional<int> threads;
  SimdLevel simd = SimdLevel::Widest;
  std::optional<double> memory_bytes;
  std::string scratch_folder;     // Empty for the default.
  int costliest_operations = 10;  // In the report of -stats.
  bool report_memory = false;
  std::optional<std::string> report_page;
  bool explain_as_dot = false;
  std::optional<std::string> checkpoint_folder;
  std::optional<double> checkpoint_seconds;
  bool only_checks = false;
  std::vector<std::string> notes;  // On what was asked for and will not happen.
};

// Throws an Error that names the option at fault.
Options parse_options(const std::vector<std::string>& words);

}  // namespace hoplop
