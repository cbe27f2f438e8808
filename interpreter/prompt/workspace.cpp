#include "interpreter/prompt/workspace.hpp"

#include <algorithm>
#include <set>

#include "hops/ops/table.hpp"
#include "interpreter/run/machine.hpp"

namespace hoplop {
namespace {

// The variables that take the values of a bare expression. No script can spell such a name.
std::string result_variable(std::size_t i) { return fmt::format("_result{}", i); }

const Function* script_function(Module& entry, std::string_view name) {
  const std::size_t colons = name.find("::");
  if (colons == std::string_view::npos) return entry.find(name);
  const auto alias = entry.aliases.find(name.substr(0, colons));
  return alias == entry.aliases.end() ? nullptr : alias->second->find(name.substr(colons + 2));
}

using Names = std::set<std::string_view>;

void add_mentions(const ast::Expr& expression, Names& names) {
  if (expression.is == ast::Expr::Is::Variable) names.insert(expression.name);
  for (const ast::Expr& operand : expression.operands) {
    if (expression.name == "exists" && operand.literal.is_string()) names.insert(operand.literal.text());
    add_mentions(operand, names);
  }
}

void add_mentions(const ast::Body& body, Names& names) {
  for (const ast::Statement& statement : body) {
    for (const auto* expressions : {&statement.targets, &statement.values, &statement.options})
      for (const ast::Expr& expression : *expressions) add_mentions(expression, names);
    for (const ast::Body& inner : statement.bodies) add_mentions(inner, names);
  }
}

// Makes the top level a function from the variables that it mentions to those that may be set afterwards.
void declare_variables(ast::Function& top_level, const Workspace::Variables& variables) {
  Names mentioned, outputs;
  add_mentions(top_level.body, mentioned);
  for (const ast::Statement& statement : top_level.body)
    ast::for_each_assigned(statement, [&](std::string_view name) { outputs.insert(name); });
  const auto is_unknown = [&](std::string_view name) { return !variables.contains(name) && !outputs.contains(name); };
  if (std::ranges::any_of(mentioned, is_unknown))  // The error suggests a name from among all.
    for (const auto& variable : variables) mentioned.insert(variable.first);
  for (const std::string_view name : mentioned) {
    if (!variables.contains(name)) continue;
    top_level.parameters.push_back({name, top_level.where});
    outputs.insert(name);
  }
  for (const std::string_view name : outputs) top_level.outputs.push_back({name, top_level.where});
}

bool is_bare_expression(const ast::Statement& statement) {
  return statement.is == ast::Statement::Is::Assign && statement.targets.empty();
}

// The machine gets copies, so a failed run leaves `variables` whole. Cells are copied only when they are written.
void run_main(Program& program, Workspace::Variables& variables) {
  const Function& main = program.main();
  Machine machine(program, main);
  for (Value* slot = machine.frame(); const ast::Declaration& parameter : main.syntax->parameters)
    *slot++ = variables.find(parameter.name)->second;
  machine.run(main.steps[0].edges[0]);
  const auto exit = std::ranges::find(main.steps, Exit::Return, &Step::exit);
  for (const Operand& output : exit->operands) {
    const std::string& name = main.variable_names[output.slot];
    if (Value& value = machine.frame()[output.slot]; value.is_none())
      variables.erase(name);
    else
      variables[name] = std::move(value);
  }
}

}  // namespace

Workspace::Workspace(const Script& script) : program_({"<prompt>", "", script.arguments, script.library_folders}) {}

std::vector<Workspace::Result> Workspace::run(std::string name, std::string text, Dialect dialect) {
  Module& entry = program_.modules().load_entry(std::move(name), std::move(text), dialect, definitions_);
  std::vector<Result> results = execute(entry, variables_, dialect == Dialect::Prompt);
  for (const ast::Function& function : entry.syntax.functions) definitions_.functions[function.name] = &function;
  definitions_.aliases = entry.aliases;
  return results;
}

Value Workspace::evaluate(std::string expression, Value x) {
  static const PromptDefinitions none;
  Variables variables = {{"x", std::move(x)}};
  Module& entry = program_.modules().load_entry("<prompt>", std::move(expression), Dialect::Prompt, none);
  return execute(entry, variables, true).at(0).value;
}

// Once the program has let go of the entries before, only the syntax of their functions is still needed.
void Workspace::compile(Module& entry) {
  for (Module* earlier : entries_) earlier->syntax.top_level = {};
  entries_.push_back(&entry);
  program_.replace_main(entry);
  for (Module* earlier : std::exchange(entries_, {&entry})) {
    if (earlier == &entry) continue;
    earlier->functions.clear();
    earlier->aliases.clear();
  }
}

// One for each value that the expression gives, which is none for a call such as `print`.
std::vector<std::string_view> Workspace::result_names(Module& entry, const ast::Expr& expression) {
  if (expression.is != ast::Expr::Is::Call) return {""};
  const Function* function = script_function(entry, expression.name);
  if (const hops::Operator* op = hops::find_operator(expression.name); op && !function) {
    const hops::Signature& signature = op->signature();
    return signature.outputs.empty() && signature.result != hops::Facts::Type::None ? std::vector<std::string_view>(1)
                                                                                    : signature.outputs;
  }
  if (Module* library = function ? nullptr : program_.modules().library(expression.name))
    function = entry_point(*library, expression.name, Kind::Matrix);
  // Whether the function behind `eval` has an output is not known yet.
  if (!function) return std::vector<std::string_view>(expression.name == "eval" ? 0 : 1);
  std::vector<std::string_view> names;
  for (const ast::Declaration& output : function->syntax->outputs) names.push_back(output.name);
  return names;
}

std::vector<Workspace::Result> Workspace::execute(Module& entry, Variables& variables, bool gives_results) {
  ast::Function& top_level = entry.syntax.top_level;
  std::vector<Result> results;
  if (gives_results && !top_level.body.empty() && is_bare_expression(top_level.body.back()))
    for (const std::string_view name : result_names(entry, top_level.body.back().values[0]))
      results.push_back({name, {}});
  std::vector<std::string> holders(results.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    holders[i] = result_variable(i);
    top_level.body.back().targets.push_back(
        {.is = ast::Expr::Is::Variable, .where = top_level.where, .name = holders[i]});
  }
  declare_variables(top_level, variables);
  compile(entry);
  run_main(program_, variables);
  for (std::size_t i = 0; i < results.size(); ++i) results[i].value = std::move(variables.extract(holders[i]).mapped());
  return results;
}

}  // namespace hoplop
