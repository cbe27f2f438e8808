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

// Makes the top level a function from the variables that are set to those that may be set afterwards.
void declare_variables(ast::Function& top_level, const Workspace::Variables& variables) {
  std::set<std::string_view> names;
  for (const auto& variable : variables) {
    top_level.parameters.push_back({variable.first, top_level.where});
    names.insert(variable.first);
  }
  for (const ast::Statement& statement : top_level.body)
    ast::for_each_assigned(statement, [&](std::string_view name) { names.insert(name); });
  for (const std::string_view name : names) top_level.outputs.push_back({name, top_level.where});
}

bool is_bare_expression(const ast::Statement& statement) {
  return statement.is == ast::Statement::Is::Assign && statement.targets.empty();
}

// The machine gets copies, so a failed run leaves `before` whole. Cells are copied only when they are written.
Workspace::Variables run_main(Program& program, const Workspace::Variables& before) {
  const Function& main = program.main();
  Machine machine(program, main);
  for (Value* slot = machine.frame(); const auto& variable : before) *slot++ = variable.second;
  machine.run(main.steps[0].edges[0]);
  Workspace::Variables after;
  const auto exit = std::ranges::find(main.steps, Exit::Return, &Step::exit);
  for (const Operand& output : exit->operands)
    if (Value& value = machine.frame()[output.slot]; !value.is_none())
      after[main.variable_names[output.slot]] = std::move(value);
  return after;
}

}  // namespace

Workspace::Workspace(const Script& script)
    : program_({"<prompt>", "", script.arguments, script.library_folders}), definitions_(program_.main().module) {}

std::vector<Workspace::Result> Workspace::run(std::string name, std::string text, Dialect dialect) {
  Module& entry = program_.modules().load_entry(std::move(name), std::move(text), dialect, *definitions_);
  std::vector<Result> results = execute(entry, variables_, dialect == Dialect::Prompt);
  definitions_ = &entry;
  return results;
}

Value Workspace::evaluate(std::string expression, Value x) {
  Variables variables = {{"x", std::move(x)}};
  Module& entry = program_.modules().load_entry("<prompt>", std::move(expression), Dialect::Prompt, {});
  return execute(entry, variables, true).at(0).value;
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
  program_.replace_main(entry);
  Variables after = run_main(program_, variables);
  for (std::size_t i = 0; i < results.size(); ++i) results[i].value = std::move(after.extract(holders[i]).mapped());
  variables = std::move(after);
  return results;
}

}  // namespace hoplop
