#pragma once

#include <exception>
#include <mutex>

#include "interpreter/compile/lowering.hpp"

namespace hoplop {

struct Script {
  std::string name;
  std::string text;
  ScriptArguments arguments;
  std::vector<std::filesystem::path> library_folders;
};

// A script made ready to run: its own code, and all that it may call by name, is parsed, checked and compiled.
class Program {
 public:
  // Throws a located Error at the first fault.
  explicit Program(Script script);

  const Function& main() const { return main_; }
  const ScriptArguments& arguments() const { return context_.arguments; }
  Modules& modules() { return context_.modules; }

  // For the prompt, which loads one main script after another. A function is compiled when an entry may call it.
  void replace_main(Module& entry);

  // These let another rank find the same code. The fingerprint covers the files that were loaded at the start.
  const std::string& main_text() const { return main_text_; }
  std::int64_t fingerprint() const { return fingerprint_; }
  // Compiled; null if there is none.
  const Function* function_in(std::string_view file, std::string_view name);

  // The function that a dynamic call means, compiled now if it was not yet. Any thread may ask.
  const Function& resolve(const DynamicCall& call, std::string_view name, Kind first_argument);

 private:
  Function* find(const DynamicCall& call, std::string_view name, Kind first_argument);
  void compile_waiting();

  CompileContext context_;
  Function main_;
  std::string main_text_;
  std::int64_t fingerprint_ = 0;
  std::mutex mutex_;
  std::exception_ptr failure_;  // Of a late compilation, which leaves functions half done.
};

}  // namespace hoplop
