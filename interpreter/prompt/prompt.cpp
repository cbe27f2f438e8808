#include "interpreter/prompt/prompt.hpp"

#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <csignal>
#include <iostream>

#include "interpreter/cli/help.hpp"
#include "interpreter/cli/status.hpp"
#include "interpreter/prompt/display.hpp"
#include "interpreter/prompt/entry.hpp"
#include "interpreter/prompt/line_reader.hpp"
#include "interpreter/prompt/workspace.hpp"
#include "interpreter/run/watcher.hpp"
#include "runtime/base/attention.hpp"
#include "runtime/text/output.hpp"

namespace hoplop {
namespace {

constexpr std::string_view commands_help = R"(Type DML statements, or an expression to see its value.
  ?NAME       what a function takes and gives; ?functions lists them all
  ls()        the variables, and your functions
  rm(X, ...)  forget variables
  quit()      leave, as Ctrl-D does
Tab completes names, and paths in quotes. Ctrl-C drops the entry, or stops it if it runs.
)";

// For input that is no terminal. Under mpirun only the output is one.
class PlainReader final : public LineReader {
 public:
  Line read(const char* prompt) override {
    if (isatty(STDOUT_FILENO)) write_output(prompt);
    flush_output();
    std::string text;
    if (!std::getline(std::cin, text)) return {Line::Is::End, {}};
    return {Line::Is::Text, text + "\n"};
  }
};

// An entry of the form `name` or `name(a, "b")`.
struct Command {
  std::string name;
  bool is_call = false;
  std::vector<std::string> arguments;
};

std::optional<Command> as_command(const std::string& text) try {
  SourceFile file{.text = text};
  const ast::File entry = parse(file, Dialect::Prompt);
  const ast::Body& body = entry.top_level.body;
  if (body.size() != 1 || body[0].is != ast::Statement::Is::Assign || !body[0].targets.empty() ||
      !entry.functions.empty() || !entry.imports.empty())
    return std::nullopt;
  const ast::Expr& expression = body[0].values[0];
  Command command{std::string(expression.name), expression.is == ast::Expr::Is::Call, {}};
  if (!command.is_call && expression.is != ast::Expr::Is::Variable) return std::nullopt;
  for (const ast::Expr& argument : expression.operands) {
    if (argument.is != ast::Expr::Is::Variable && !argument.literal.is_string()) return std::nullopt;
    command.arguments.emplace_back(argument.literal.is_string() ? argument.literal.text() : argument.name);
  }
  return command;
} catch (const Error&) {
  return std::nullopt;
}

class Prompt {
 public:
  explicit Prompt(const Script& script) : script_(script), workspace_(script) {}

  void run() {
    // A second Ctrl-C, between an entry and the next line, must not take the variables along.
    if (isatty(STDIN_FILENO)) std::signal(SIGINT, [](int) {});
    if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO)) {
      write_output("Hoplop's prompt. Type ? for help, and Ctrl-D to leave.\n");
      status_of([&] { reader_ = open_line_editor([this] { return known_names(); }); });
    }
    status_of([&] { run_code(script_.name, script_.text, Dialect::Script); });
    while (!has_ended_) {
      const std::string entry = read_entry();
      status_of([&] { obey(entry); });
    }
  }

 private:
  std::string read_entry() {
    flush_output();
    Entry entry;
    do {
      const LineReader::Line line = reader_->read(entry.text().empty() ? "> " : "+ ");
      if (line.is == LineReader::Line::Is::Cancelled) return "";
      has_ended_ = line.is == LineReader::Line::Is::End;
      entry.add(line.text);
    } while (!has_ended_ && entry.needs_more_lines());
    if (has_ended_ && isatty(STDOUT_FILENO)) write_output("\n");
    return entry.text();
  }

  void obey(const std::string& entry) {
    const std::string trimmed = boost::trim_copy(entry);
    if (trimmed.starts_with('?')) return write_output(help(boost::trim_copy(trimmed.substr(1))));
    const std::optional<Command> command = as_command(entry);
    if (!trimmed.empty() && (!command || !run_command(*command))) run_code("<prompt>", entry, Dialect::Prompt);
  }

  // False if it is none of ours. The user's own names come first.
  bool run_command(const Command& command) {
    const auto& [name, is_call, arguments] = command;
    if (is_call ? workspace_.definitions().functions.contains(name) : workspace_.variables().contains(name))
      return false;
    if (name == "quit" || name == "exit" || (name == "q" && is_call))
      has_ended_ = true;
    else if (name == "help")
      write_output(help(arguments.empty() ? "" : arguments[0]));
    else if (name == "ls")
      write_output(listing());
    else if (name == "rm" && !arguments.empty())
      forget(arguments);
    else
      return false;
    return true;
  }

  void run_code(const std::string& name, const std::string& text, Dialect dialect) {
    const auto take_corner = [&](const Value& whole, Index rows, Index cols) {
      // As a script, so that a distributed table is not collected whole.
      return workspace_.evaluate(fmt::format("x[1:{}, 1:{}]", rows, cols), whole);
    };
    std::vector<Workspace::Result> results;
    {
      const Watcher watcher(Watcher::Stops::Entry);
      results = workspace_.run(name, text, dialect);
    }
    attention::clear(attention::Interrupt);  // It came too late.
    for (const auto& [output, value] : results)
      write_output((results.size() > 1 ? fmt::format("{}: ", output) : "") + display(value, take_corner));
  }

  // The user's functions, and those of the sourced files as `alias::name`.
  std::map<std::string, const ast::Function*> own_functions() const {
    std::map<std::string, const ast::Function*> functions;
    for (const auto& [name, function] : workspace_.definitions().functions) functions.emplace(name, function);
    for (const auto& [alias, module] : workspace_.definitions().aliases)
      for (const auto& [name, function] : module->functions)
        functions.emplace(fmt::format("{}::{}", alias, name), function.syntax);
    return functions;
  }

  std::string help(const std::string& name) const {
    if (name.empty()) return std::string(commands_help);
    const auto functions = own_functions();
    const auto own = functions.find(name);
    return own != functions.end() ? heading_of(*own->second) : help_on(name, script_.library_folders);
  }

  std::string listing() {
    std::string text;
    for (const auto& [name, value] : workspace_.variables()) text += fmt::format("{:15} {}\n", name, summary(value));
    for (const auto& entry : own_functions()) text += fmt::format("{:15} function\n", entry.first);
    return text;
  }

  void forget(const std::vector<std::string>& names) {
    for (const std::string& name : names)
      if (!workspace_.variables().contains(name)) throw Error("there is no variable '{}'", name);
    for (const std::string& name : names) workspace_.variables().erase(name);
  }

  std::vector<std::string> known_names() {
    std::vector<std::string> names = function_names(script_.library_folders);
    names.insert(names.end(), {"FALSE", "TRUE", "function", "parfor", "return", "while"});
    for (const auto& variable : workspace_.variables()) names.push_back(variable.first);
    for (const auto& function : own_functions()) names.push_back(function.first);
    return names;
  }

  const Script& script_;
  Workspace workspace_;
  std::unique_ptr<LineReader> reader_ = std::make_unique<PlainReader>();
  bool has_ended_ = false;
};

}  // namespace

void run_prompt(const Script& script) { Prompt(script).run(); }

}  // namespace hoplop
