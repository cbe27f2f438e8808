#include "interpreter/link/modules.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "interpreter/syntax/lexer.hpp"

namespace hoplop {
namespace {

namespace fs = std::filesystem;

std::string_view library_spelling(std::string_view name) { return name == "FDR" ? "fdr" : name; }

bool is_file(const fs::path& path) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  return fs::exists(status) && !fs::is_directory(status);
}

}  // namespace

std::string read_script(std::istream& file) {
  std::string text;
  char piece[1 << 14];
  while (text.size() <= SourceMap::most_bytes && file.read(piece, sizeof piece).gcount() > 0)
    text.append(piece, file.gcount());
  return text;
}

std::string read_script(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text = read_script(file);
  if (!file.is_open() || file.bad())
    throw Error("cannot read '{}': {}", path.string(), std::generic_category().message(errno));
  return text;
}

fs::path bundled_scripts() {
  std::error_code missing;
  const fs::path folder = fs::read_symlink("/proc/self/exe", missing).parent_path();
  // An installation, and a build folder, which links to its sources.
  for (const char* place : {"../share/hoplop/scripts", "scripts/builtin/.."})
    if (fs::path real = fs::canonical(folder / place, missing); !missing) return real;
  return folder.parent_path() / "scripts";
}

fs::path locate_main_script(const fs::path& path) {
  if (!path.string().starts_with("scripts/") || is_file(path)) return path;
  const fs::path bundled = bundled_scripts() / path.lexically_relative("scripts");
  return is_file(bundled) ? bundled : path;
}

const std::vector<fs::path>& Modules::folders() {
  if (!std::exchange(has_bundled_folders_, true)) folders_.push_back(bundled_scripts());
  return folders_;
}

// A library folder may be a `scripts` folder or hold one, and a path may start with `scripts/` or not.
std::optional<fs::path> Modules::search(const fs::path& wanted) {
  for (const fs::path& path : {wanted, "scripts" / wanted})
    if (is_file(path)) return path.lexically_normal();
  const fs::path normal = wanted.lexically_normal();
  const fs::path inside =
      !normal.empty() && *normal.begin() == "scripts" ? normal.lexically_relative("scripts") : normal;
  for (const fs::path& folder : folders())
    for (const fs::path& path : {folder / normal, folder / "scripts" / normal, folder / inside})
      if (is_file(path)) return path;
  return std::nullopt;
}

Module* Modules::named(std::string_view path) {
  for (Module& module : modules_)
    if (module.path == path) return &module;
  Module* found = library(std::filesystem::path(path).stem().string());
  return found && found->path == path ? found : nullptr;
}

Module& Modules::add(std::string name, std::string text, bool is_bundled, Dialect dialect) {
  fingerprint_ = 31 * fingerprint_ + std::hash<std::string>()(text);
  SourceFile& file = source_map().add(std::move(name), std::move(text));
  file.is_bundled = is_bundled;
  Module& module = modules_.emplace_back(Module{.path = file.name, .text = file.text, .syntax = parse(file, dialect)});
  for (const ast::Function& syntax : module.syntax.functions) {
    const auto [entry, is_new] = module.functions.try_emplace(syntax.name, Function{&syntax, &module});
    if (!is_new)
      throw Error(syntax.where, "the function '{}' is already defined at {}", syntax.name,
                  source_map().describe(entry->second.syntax->where));
  }
  return module;
}

bool Modules::is_bundled(const fs::path& path) {
  std::error_code ignored;
  return fs::canonical(path, ignored).string().starts_with((folders().back() / "builtin/").string());
}

Module& Modules::open(const fs::path& path) {
  std::error_code unresolved;
  const fs::path real = fs::canonical(path, unresolved);
  Module*& module = by_file_[unresolved ? path : real];
  if (!module) module = &add(path.string(), read_script(path), is_bundled(path));
  return *module;
}

void Modules::import(Module& module, const ast::Import& import) {
  const std::optional<fs::path> path = search(import.path);
  if (!path)
    throw Error("cannot find '{}' in the working directory, a -lib folder or the bundled scripts", import.path);
  Module& sourced = open(*path);
  if (const Module* earlier = module.aliases.try_emplace(import.alias, &sourced).first->second; earlier != &sourced)
    throw Error("'{}' already stands for {}", import.alias, earlier->path);
  by_written_path_[fs::path(import.path).lexically_normal()] = &sourced;
}

void Modules::load_imports() {
  while (imported_ < modules_.size()) {
    Module& module = modules_[imported_++];
    for (const ast::Import& statement : module.syntax.imports) try {
        import(module, statement);
      } catch (Error& error) {
        error.locate(statement.where);
        throw;
      }
  }
}

Module& Modules::load_main(std::string name, std::string text) {
  Module& module = add(std::move(name), std::move(text), false);
  load_imports();
  return module;
}

Module& Modules::load_entry(std::string name, std::string text, Dialect dialect, const PromptDefinitions& earlier) {
  imported_ = modules_.size();
  by_file_.clear();
  by_library_name_.clear();
  libraries_.clear();
  Module& module = add(std::move(name), std::move(text), false, dialect);
  load_imports();
  module.earlier = &earlier;
  module.aliases.insert(earlier.aliases.begin(), earlier.aliases.end());
  return module;
}

Module* Modules::library(std::string_view name) {
  if (const auto known = by_library_name_.find(name); known != by_library_name_.end()) return known->second;
  if (!is_identifier(name)) return nullptr;
  const std::optional<fs::path> path = search(fmt::format("scripts/builtin/{}.dml", library_spelling(name)));
  if (!path) return nullptr;
  Module* module = by_library_name_[std::string(name)] = libraries_.emplace_back(&open(*path));
  module->is_foreign_library = !is_bundled(*path);
  load_imports();
  return module;
}

std::vector<std::string> Modules::library_names() {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const fs::path& folder : folders())
    for (const char* inside : {"builtin", "scripts/builtin"})
      for (const fs::directory_entry& file : fs::directory_iterator(folder / inside, ignored))
        if (file.path().extension() == ".dml") names.push_back(file.path().stem());
  return names;
}

Module* Modules::sourced_as(std::string_view path) const {
  const auto found = by_written_path_.find(fs::path(path).lexically_normal());
  return found == by_written_path_.end() ? nullptr : found->second;
}

std::vector<Function*> entry_points(Module& module, std::string_view name) {
  std::vector<Function*> entries;
  for (const std::string_view prefix : {"m_", "f_", "s_"})
    if (Function* entry = module.find(std::string(prefix).append(library_spelling(name)))) entries.push_back(entry);
  if (entries.empty() && module.find(name)) entries.push_back(module.find(name));
  return entries;
}

Function* entry_point(Module& module, std::string_view name, Kind first_argument) {
  const std::vector<Function*> entries = entry_points(module, name);
  const char wanted = first_argument == Kind::Matrix ? 'm' : first_argument == Kind::Frame ? 'f' : 's';
  const auto found = std::ranges::find(entries, wanted, [](const Function* entry) { return entry->name()[0]; });
  return found != entries.end() ? *found : entries.empty() ? nullptr : entries[0];
}

}  // namespace hoplop
