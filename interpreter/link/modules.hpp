#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "interpreter/program/function.hpp"
#include "interpreter/syntax/parser.hpp"

namespace hoplop {

// The whole text of a script. Throws an Error that names the file and the cause.
std::string read_script(const std::filesystem::path& path);
std::string read_script(std::istream& file);

// The folder with Hoplop's own library, algorithms and examples. It is found from the place of the program.
std::filesystem::path bundled_scripts();
// The path itself; or, if it starts with `scripts/` and there is no such file here, the bundled script of that name.
std::filesystem::path locate_main_script(const std::filesystem::path& path);

// Finds, parses and keeps the files of a program: the main script, what it sources, and library functions.
class Modules {
 public:
  // The folders are searched in order, after the working directory and before the bundled scripts.
  explicit Modules(std::vector<std::filesystem::path> library_folders) : folders_(std::move(library_folders)) {}

  Module& load_main(std::string name, std::string text);
  // One of the prompt's many main scripts. It also has those functions and name spaces of `earlier` that it does not
  // define anew; `earlier` must outlive it. Any file that it asks for is read again.
  Module& load_entry(std::string name, std::string text, Dialect dialect, const PromptDefinitions& earlier);

  // The file builtin/NAME.dml; null if there is none.
  Module* library(std::string_view name);
  // The library files that have been asked for, in that order.
  const std::vector<Module*>& libraries() const { return libraries_; }
  // The names of all library files, for suggestions.
  std::vector<std::string> library_names();

  // A file that was sourced by this path; null if there is none.
  Module* sourced_as(std::string_view path) const;
  // The file that another process knows by this name, if it is loaded or in the library; null if not.
  Module* named(std::string_view path);

  // In the order in which they were loaded.
  const std::deque<Module>& all() const { return modules_; }
  // A hash of the texts that are loaded.
  std::uint64_t fingerprint() const { return fingerprint_; }

 private:
  const std::vector<std::filesystem::path>& folders();
  std::optional<std::filesystem::path> search(const std::filesystem::path& wanted);
  Module& add(std::string name, std::string text, bool is_bundled, Dialect dialect = Dialect::Script);
  bool is_bundled(const std::filesystem::path& path);
  Module& open(const std::filesystem::path& path);
  void load_imports();
  void import(Module& module, const ast::Import& import);

  std::vector<std::filesystem::path> folders_;
  bool has_bundled_folders_ = false;
  std::deque<Module> modules_;
  std::uint64_t fingerprint_ = 0;
  std::size_t imported_ = 0;  // The modules whose imports are loaded.
  std::map<std::filesystem::path, Module*> by_file_;
  std::map<std::filesystem::path, Module*> by_written_path_;
  std::map<std::string, Module*, std::less<>> by_library_name_;
  std::vector<Module*> libraries_;
};

// The functions of a file that answer to a library function's name: m_NAME, f_NAME, s_NAME and NAME itself.
std::vector<Function*> entry_points(Module& module, std::string_view name);
// The one of them for a first argument of that kind; null if there is none at all.
Function* entry_point(Module& module, std::string_view name, Kind first_argument);

}  // namespace hoplop
