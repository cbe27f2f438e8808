#include "interpreter/cli/help.hpp"

#include <algorithm>

#include "hops/ops/manual.hpp"
#include "interpreter/cli/option_table.hpp"
#include "interpreter/link/modules.hpp"
#include "interpreter/link/suggest.hpp"

namespace hoplop {
namespace {

using Folders = std::vector<std::filesystem::path>;

// These look like calls, but are part of the language and have no entry in the operator table.
constexpr std::pair<std::string_view, std::string_view> language_forms[] = {
    {"eval",
     "eval(name: string, ...) -> matrix\n  Calls the function that a string names, and gives its first output as a "
     "matrix. A lone list is spread over the parameters.\n"},
    {"evalList", "evalList(name: string, ...) -> list\n  As `eval`, but gives all outputs as a named list.\n"},
    {"exists", "exists(variable) -> boolean\n  Whether the variable is set. Its name may stand in quotes.\n"},
    {"ifdef", "ifdef($name, default)\n  The script argument if it was given, and otherwise the default.\n"},
    {"setwd", "setwd(\"folder\")\n  Puts a folder in front of the later `source` paths of the same file.\n"},
    {"source", "source(\"file.dml\") as name\n  Loads the functions of a file, to be called as `name::f()`.\n"},
};

// The comments at the top of a library file describe its function. In SystemDS's, a licence comes first.
std::string leading_comments(std::string_view text) {
  std::string comments;
  while (text.starts_with('#') || text.starts_with('\n')) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (!line.empty())
      comments.append(line.substr(line.starts_with("# ") ? 2 : 1)) += '\n';
    else if (comments.find("Licensed to") != std::string::npos)
      comments.clear();
    else if (!comments.empty())
      break;
  }
  return comments;
}

std::string library_help(Module& library, std::string_view name) {
  std::string text = leading_comments(read_script(library.path));
  for (const Function* entry : entry_points(library, name)) text += "\n" + heading_of(*entry->syntax);
  return text;
}

void sort_without_repeats(std::vector<std::string>& names) {
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
}

std::string paragraph(std::string_view title, std::vector<std::string> names) {
  constexpr std::size_t width = 100;
  sort_without_repeats(names);
  std::string text, line;
  for (const std::string& name : names) {
    if (line.size() + name.size() > width) text += " " + std::exchange(line, "") + "\n";
    line += " " + name;
  }
  return names.empty() ? "" : fmt::format("{}\n{} {}\n", title, text, line);
}

std::vector<std::string> language_form_names() {
  std::vector<std::string> names;
  for (const auto& form : language_forms) names.emplace_back(form.first);
  return names;
}

std::string function_index(Modules& modules) {
  std::string text;
  for (const hops::OpGroup& group : hops::operator_groups()) {
    std::vector<std::string> names;
    for (const hops::OpDef& def : group.entries)
      if (std::string name(def.name.substr(0, def.name.find('|')));
          def.variant_for == Kind::None && hops::builtin_help(name))
        names.push_back(std::move(name));
    text += paragraph(group.title, std::move(names));
  }
  return text + paragraph("Parts of the language", language_form_names()) +
         paragraph("Library", modules.library_names());
}

}  // namespace

std::string heading_of(const ast::Function& function) {
  return fmt::format("{}\n", function.heading.substr(0, function.heading.rfind(')') + 1));
}

std::string usage() {
  std::string text = fmt::format("usage: hoplop {}\n\n", synopsis);
  for (const OptionSpec& spec : option_specs())
    if (spec.support == Support::Full)
      text += fmt::format("  {:25} {}\n", fmt::format("-{} {}", spec.name, spec.values), spec.help);
  return text + fmt::format(
                    "\nSystemDS's other switches are accepted where they cannot change a result.\n"
                    "Examples, algorithms and batch templates are in {}.\n",
                    bundled_scripts().string());
}

std::vector<std::string> function_names(const Folders& library_folders) {
  std::vector<std::string> names = Modules(library_folders).library_names();
  for (const std::string_view name : hops::operator_names())
    if (hops::builtin_help(name)) names.emplace_back(name);
  for (std::string& name : language_form_names()) names.push_back(std::move(name));
  sort_without_repeats(names);
  return names;
}

std::string help_on(const std::string& name, const Folders& library_folders) {
  for (const auto& [form, help] : language_forms)
    if (form == name) return std::string(help);
  if (const auto help = hops::builtin_help(name)) return *help;
  Modules modules(library_folders);
  if (Module* library = modules.library(name)) return library_help(*library, name);
  if (name == "functions") return function_index(modules);
  const std::vector<std::string> names = function_names(library_folders);
  const std::vector<std::string_view> known(names.begin(), names.end());
  throw Error("there is no function '{}'{}", name, suggest(name, known));
}

}  // namespace hoplop
