#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace hoplop {

namespace ast {
struct Function;
}

// The text of -help.
std::string usage();

// What a builtin or library function takes and gives, or for "functions" a list of them all. Throws if there is none.
std::string help_on(const std::string& name, const std::vector<std::filesystem::path>& library_folders);

// The function's definition up to its body, as a line.
std::string heading_of(const ast::Function& function);

// The names that `help_on` knows, sorted.
std::vector<std::string> function_names(const std::vector<std::filesystem::path>& library_folders);

}  // namespace hoplop
