#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "interpreter/program/step.hpp"
#include "interpreter/syntax/ast.hpp"

namespace hoplop {

// A DML function, or the top level of the main script. Parameter i lives in slot i of its frame.
struct Function {
  const ast::Function* syntax = nullptr;
  Module* module = nullptr;

  // The rest is filled in when it is compiled, which happens only if something may call it.
  bool wanted = false;
  std::vector<std::string> variable_names;  // By slot.
  std::vector<Step> steps;

  std::string_view name() const { return syntax->name; }
};

// A script file, which is a name space for functions.
struct Module {
  std::string_view path;
  std::string_view text;
  ast::File syntax;
  std::map<std::string_view, Function> functions;
  std::map<std::string_view, Module*> aliases;
  // A library function that is not ours. SystemDS's rely on two of its faults: see `Lowering::follows_systemds`.
  bool is_foreign_library = false;

  Function* find(std::string_view name) {
    const auto found = functions.find(name);
    return found == functions.end() ? nullptr : &found->second;
  }
};

}  // namespace hoplop
