#pragma once

#include <map>
#include <string>
#include <vector>

#include "interpreter/compile/program.hpp"

namespace hoplop {

// What the prompt keeps from one entry to the next: variables, functions and sourced name spaces.
class Workspace {
 public:
  using Variables = std::map<std::string, Value, std::less<>>;

  struct Result {
    std::string_view name;  // Of the function's output, if there are several.
    Value value;
  };

  // Takes the script's arguments and library folders, and not its text.
  explicit Workspace(const Script& script);

  // Runs an entry, and gives the values of an expression that ends it. One that throws changes nothing here.
  std::vector<Result> run(std::string name, std::string text, Dialect dialect);
  // The value of an expression in one variable `x`.
  Value evaluate(std::string expression, Value x);

  Variables& variables() { return variables_; }
  const PromptDefinitions& definitions() const { return definitions_; }

 private:
  std::vector<Result> execute(Module& entry, Variables& variables, bool gives_results);
  void compile(Module& entry);
  std::vector<std::string_view> result_names(Module& entry, const ast::Expr& expression);

  Program program_;
  PromptDefinitions definitions_;
  std::vector<Module*> entries_;  // Those that may still hold compiled code.
  Variables variables_;
};

}  // namespace hoplop
