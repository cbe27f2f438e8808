// Runs during the build, and writes the man page and the bash completion from the option table.
//   write_reference VERSION MAN_PAGE COMPLETION

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <fstream>

#include "interpreter/cli/option_table.hpp"

namespace hoplop {
namespace {

constexpr std::string_view man_page_form = R"roff(.TH HOPLOP 1 "" "Hoplop {version}"
.SH NAME
hoplop \- run DML scripts on one machine or across MPI ranks
.SH SYNOPSIS
.B hoplop
{synopsis}
.SH DESCRIPTION
Hoplop runs DML, the R-like matrix language of Apache SystemDS.
Without a script it is a prompt on a terminal, and otherwise runs its standard input.
Under
.BR mpirun (1),
large matrices are spread over the ranks.
.SH OPTIONS
Options have one dash or two, and come in any order.
A list of values runs up to the next known option.
{options}.SH EXIT STATUS
0 after success, 1 after an error, and 75 after a signal that ended in a checkpoint.
.SH FILES
These are relative to the prefix of the installation, such as /usr.
.TP
.I share/hoplop/scripts
The library, algorithms, examples and batch templates.
A FILE that starts with scripts/ is looked for here if the working directory lacks it.
.TP
.I share/doc/hoplop
The manual; start with docs/tutorial.md.
.SH EXAMPLES
.nf
hoplop \-s \(aqprint(sum(seq(1, 100)))\(aq
hoplop scripts/algorithms/regression_train.dml \-nvargs data=my.csv model=model.csv
mpirun \-n 4 hoplop fit.dml \-stats
hoplop \-help lm
.fi
)roff";

constexpr std::string_view completion_form = R"bash(# Bash completion for hoplop.
_hoplop() {{
  local word=$2 previous=${{3/#--/-}}
  COMPREPLY=()
  if [[ $word == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W '{names}' -- "${{word/#--/-}}")
    return
  fi
  case $previous in
    -help) mapfile -t COMPREPLY < <(compgen -W "functions $("${{1/#\~/$HOME}}" -help functions 2>/dev/null | grep '^ ')" -- "$word") ;;
{cases}    *) compopt -o default 2>/dev/null ;;
  esac
  return 0
}}
complete -F _hoplop hoplop
)bash";

std::string roff(std::string_view text) {
  std::string escaped = "\\&";  // So that a line may start with a dot.
  for (const char c : text) escaped += c == '-' ? "\\-" : c == '\\' ? "\\e" : c == '`' ? "\"" : std::string(1, c);
  return escaped;
}

std::string man_page(std::string_view version) {
  std::string options;
  for (const OptionSpec& spec : option_specs())
    if (spec.support == Support::Full)
      options +=
          fmt::format(".TP\n\\fB\\-{}\\fR \\fI{}\\fR\n{}\n", roff(spec.name), roff(spec.values), roff(spec.help));
  return fmt::format(man_page_form, fmt::arg("version", version), fmt::arg("synopsis", roff(synopsis)),
                     fmt::arg("options", options));
}

// The shell's command for the value of an option; empty if that may be a file.
std::string value_completion(const OptionSpec& spec) {
  std::string words(spec.choices.empty() ? spec.values : spec.choices);
  std::erase_if(words, [](char c) { return c == '[' || c == ']'; });
  std::ranges::replace(words, '|', ' ');
  if (words == "DIR") return "compopt -o dirnames 2>/dev/null";
  if (!words.empty() && std::islower(static_cast<unsigned char>(words[0])))
    return fmt::format("mapfile -t COMPREPLY < <(compgen -W '{}' -- \"$word\")", words);
  return spec.needs_value() && words != "FILE" ? ":" : "";
}

std::string completion() {
  std::string names, cases;
  for (const OptionSpec& spec : option_specs()) {
    if (spec.support != Support::Full) continue;
    names += fmt::format("-{} ", spec.name);
    if (const std::string command = value_completion(spec); !command.empty())
      cases += fmt::format("    -{}) {} ;;\n", spec.name, command);
  }
  return fmt::format(completion_form, fmt::arg("names", names), fmt::arg("cases", cases));
}

bool save(const char* path, const std::string& text) { return (std::ofstream(path) << text).flush().good(); }

}  // namespace
}  // namespace hoplop

int main(int count, char** words) {
  using namespace hoplop;
  return count == 4 && save(words[2], man_page(words[1])) && save(words[3], completion()) ? 0 : 1;
}
