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

// What the prompt's entries have defined so far.
struct PromptDefinitions {
  std::map<std::string_view, const ast::Function*> functions;
  std::map<std::string_view, Module*> aliases;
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
  // For an entry of the prompt. It takes over the functions that it uses, so that their calls reach its own.
  const PromptDefinitions* earlier = nullptr;

  Function* find(std::string_view name) {
    if (const auto found = functions.find(name); found != functions.end()) return &found->second;
    if (!earlier || !earlier->functions.contains(name)) return nullptr;
    const ast::Function* old = earlier->functions.at(name);
    return &functions.try_emplace(old->name, Function{old, this}).first->second;
  }

  std::vector<std::string_view> function_names() const {
    std::vector<std::string_view> names;
    for (const auto& entry : functions) names.push_back(entry.first);
    if (earlier)
      for (const auto& entry : earlier->functions)
        if (!functions.contains(entry.first)) names.push_back(entry.first);
    return names;
  }
};

}  // namespace hoplop
