#pragma once

#include <cstdint>
#include <span>
#include <string_view>

// The one list of options. The parser, -help, the man page and the shell completion all read it.
namespace hoplop {

enum class Support : std::uint8_t {
  Full,
  Ignored,  // Steers SystemDS's engine, and changes no result.
  Noted,    // The run goes on without what was asked for.
  Refused,
};

struct OptionSpec {
  const char* name;
  // As the usage shows them: none, "VALUE", an optional "[VALUE]", or any number of "[VALUES ...]". The shell completes
  // FILE, DIR and words in lower case, as in "[on|off]".
  std::string_view values;
  const char* help;  // For a Noted or Refused option, the reason.
  Support support = Support::Full;
  std::string_view choices;  // For the shell, if `values` does not list them: "on|off".

  bool needs_value() const { return !values.empty() && values[0] != '['; }
  bool takes_list() const { return values.find("...") != std::string_view::npos; }
};

std::span<const OptionSpec> option_specs();

// What follows the program's name in a usage line.
constexpr std::string_view synopsis = "[FILE | -f FILE | -s TEXT] [options] [-nvargs NAME=VALUE ... | -args VALUE ...]";

}  // namespace hoplop
