#include "interpreter/compile/program.hpp"

#include "interpreter/link/suggest.hpp"

namespace hoplop {
namespace {

void compile(CompileContext& context, Function& function) {
  FlowGraph graph = Lowering(context, function).run();
  simplify(graph);
  const Definitions definitions(graph);
  mark_invariants(graph, definitions);
  mark_last_uses(graph);
  plan_parfors(graph, definitions);
  function.variable_names = std::move(graph.variable_names);
  function.steps.reserve(graph.nodes.size());
  for (FlowGraph::Node& node : graph.nodes) {
    if (!node.statements.empty())
      node.step.block = std::make_unique<lops::RunnableBlock>(
          hops::Block{.statements = std::move(node.statements),
                      .variable_names = &function.variable_names,
                      .loop_memo = node.loop == FlowGraph::no_loop ? no_slot : graph.loops[node.loop].memo});
    function.steps.push_back(std::move(node.step));
  }
}

}  // namespace

Program::Program(Script script)
    : context_{Modules(std::move(script.library_folders)), std::move(script.arguments), {}} {
  main_text_ = script.text;
  Module& module = context_.modules.load_main(std::move(script.name), std::move(script.text));
  main_ = {&module.syntax.top_level, &module};
  for (const ast::Function& function : module.syntax.functions) context_.want(*module.find(function.name));
  context_.want(main_);
  compile_waiting();
  fingerprint_ = static_cast<std::int64_t>(context_.modules.fingerprint());
}

void Program::replace_main(Module& entry) {
  for (Function* half_done : std::exchange(context_.waiting, {})) *half_done = {half_done->syntax, half_done->module};
  failure_ = nullptr;
  main_ = {&entry.syntax.top_level, &entry};
  // No other rank has this code.
  fingerprint_ = static_cast<std::int64_t>(context_.modules.fingerprint());
  context_.want(main_);
  compile_waiting();
}

const Function* Program::function_in(std::string_view file, std::string_view name) {
  Module* module = context_.modules.named(file);
  Function* function = module ? module->find(name) : nullptr;
  if (function) context_.want(*function);
  compile_waiting();
  return function;
}

void Program::compile_waiting() {
  for (std::size_t i = 0; i < context_.waiting.size(); ++i) compile(context_, *context_.waiting[i]);
  context_.waiting.clear();
}

Function* Program::find(const DynamicCall& call, std::string_view name, Kind first_argument) {
  Modules& modules = context_.modules;
  if (const std::size_t colons = name.rfind("::"); colons != std::string_view::npos) {
    const std::string_view file = name.substr(0, colons);
    for (const Module* module : {call.caller, main_.module})
      if (const auto alias = module->aliases.find(file); alias != module->aliases.end())
        return alias->second->find(name.substr(colons + 2));
    Module* sourced = modules.sourced_as(file);
    return sourced ? sourced->find(name.substr(colons + 2)) : nullptr;
  }
  if (call.is != DynamicCall::Is::Library) {
    if (Function* function = main_.module->find(name)) return function;
    if (Function* function = call.caller->find(name)) return function;
    for (Module* library : modules.libraries())
      if (Function* helper = entry_point(*library, name, first_argument)) return helper;
  }
  Module* library = modules.library(name);
  return library ? entry_point(*library, name, first_argument) : nullptr;
}

const Function& Program::resolve(const DynamicCall& call, std::string_view name, Kind first_argument) {
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  try {
    if (Function* function = find(call, name, first_argument)) {
      context_.want(*function);
      compile_waiting();
      return *function;
    }
  } catch (...) {
    failure_ = std::current_exception();
    throw;
  }
  if (hops::find_operator(name)) throw Error("eval cannot call the native builtin '{}'; wrap it in a function", name);
  const std::vector<std::string_view> known = main_.module->function_names();
  throw Error("eval finds no function '{}'{}", name, suggest(name, known));
}

}  // namespace hoplop
