#include <algorithm>

#include "interpreter/compile/lowering.hpp"
#include "interpreter/link/suggest.hpp"
#include "interpreter/link/systemds_names.hpp"
#include "interpreter/syntax/lexer.hpp"

namespace hoplop {
namespace {

using ast::Expr;

std::vector<std::string_view> labels_of(const Expr& call) {
  std::vector<std::string_view> labels;
  for (const Expr& argument : call.operands) labels.push_back(argument.label);
  return labels;
}

// Operators on a matrix product give a matrix, whatever else they meet.
bool is_surely_matrix(const Expr& expr) {
  if (expr.is != Expr::Is::Chain && expr.is != Expr::Is::Operator) return false;
  return expr.name == "%*%" || std::ranges::any_of(expr.operands, [](const Expr& operand) {
           return operand.label == "%*%" || is_surely_matrix(operand);
         });
}

// Builtins that are not just a table entry on their arguments' values.
bool is_special_form(std::string_view name) { return name == "exists" || name == "list"; }

}  // namespace

Lowering::Terms Lowering::lower_call(const Expr& call, std::size_t wanted) {
  try {
    return dispatch_call(call, wanted);
  } catch (Error& error) {
    error.locate(at(call.where));
    throw;
  }
}

Lowering::Terms Lowering::dispatch_call(const Expr& call, std::size_t wanted) {
  const std::string_view name = call.name;
  if (name.find("::") != std::string_view::npos) return call_function(find_qualified(name), call, wanted);
  if (Function* own = scope_->function->module->find(name)) return call_function(*own, call, wanted);
  if (name == "eval") return call_dynamic(DynamicCall::Is::Eval, call, wanted);
  if (name == "evalList") return call_dynamic(DynamicCall::Is::EvalList, call, wanted);
  if (is_special_form(name)) {
    check_results(name, 1, wanted);
    const TermId value = lower_special_form(call);
    if (wanted > 0) return {value};
    builder_.assign(no_slot, value);
    return {};
  }
  // These fail only if they are reached: scripts offer them as one choice among several.
  if (is_systemds_internal(name) || (name == "compress" && wanted > 1)) {
    const Location where = at(call.where);
    builder_.settle_effects();
    const Slot never_set = builder_.add_temporary();
    builder_.assign(never_set,
                    builder_.apply("unsupported builtin", {builder_.literal(std::string(name), where)}, where));
    Terms results;
    while (results.size() < wanted) results.push_back(builder_.variable(never_set, where));
    return results;
  }
  if (name == "round" && wanted == 1 && follows_systemds()) return {round_nan_to_zero(call)};
  if (const hops::Operator* op = hops::find_operator(name)) return call_builtin(*op, call, wanted);
  if (Module* library = context_.modules.library(name)) return call_library(*library, call, wanted);
  refuse_unknown_function(name);
}

Lowering::Terms Lowering::lower_arguments(const Expr& call) {
  Terms arguments;
  for (const Expr& argument : call.operands) arguments.push_back(lower(argument));
  return arguments;
}

Lowering::Terms Lowering::call_builtin(const hops::Operator& op, const Expr& call, std::size_t wanted) {
  const hops::Signature& signature = op.signature();
  const bool has_several = !signature.outputs.empty();
  check_results(call.name,
                has_several                                   ? signature.outputs.size()
                : signature.result == hops::Facts::Type::None ? 0
                                                              : 1,
                wanted);
  const Binding binding = bind_arguments(op, call.name, labels_of(call));
  const Terms given = lower_arguments(call);
  const Location where = at(call.where);
  Terms arguments;
  for (std::size_t i = 0; i < binding.size(); ++i)
    arguments.push_back(binding[i] == left_out ? builder_.literal(*signature.parameters[i].fallback, where)
                                               : given[binding[i]]);
  const TermId value = builder_.apply(op, std::move(arguments), where);
  if (wanted == 0) builder_.assign(no_slot, value);
  Terms results;
  for (Index i = 0; i < static_cast<Index>(wanted); ++i) {
    const TermId all = wanted == 1 ? value : builder_.duplicate(value);
    results.push_back(has_several ? builder_.apply("one result", {all, builder_.literal(i, where)}, where) : all);
  }
  return results;
}

Lowering::TermId Lowering::round_nan_to_zero(const Expr& call) {
  const Location where = at(call.where);
  const TermId rounded = call_builtin(hops::get_operator("round"), call, 1)[0];
  const TermId is_gap = builder_.apply("is.nan", {builder_.duplicate(rounded)}, where);
  return builder_.apply("ifelse", {is_gap, builder_.literal(0.0, where), rounded}, where);
}

Lowering::Terms Lowering::call_library(Module& library, const Expr& call, std::size_t wanted) {
  const std::vector<Function*> entries = entry_points(library, call.name);
  if (entries.empty())
    throw Error("{0} defines none of the functions m_{1}, f_{1}, s_{1} and {1}", library.path, call.name);
  if (entries.size() == 1) return call_function(*entries[0], call, wanted);
  // An entry that is known in advance can be inlined and fused.
  if (call.operands.size() == 1 && is_surely_matrix(call.operands[0]))
    return call_function(*entry_point(library, call.name, Kind::Matrix), call, wanted);
  for (Function* entry : entries) context_.want(*entry);
  return call_dynamic(DynamicCall::Is::Library, call, wanted);
}

Lowering::Terms Lowering::call_function(Function& function, const Expr& call, std::size_t wanted) {
  const std::vector<ast::Declaration>& parameters = function.syntax->parameters;
  check_results(call.name, function.syntax->outputs.size(), wanted);
  const Binding binding = bind_arguments(*function.syntax, call.name, labels_of(call));
  const Terms given = lower_arguments(call);
  const Location where = at(call.where);
  if (claim_inlining(function)) return inline_call(function, binding, given, where, wanted);
  std::vector<Operand> in_call_order;
  for (const TermId argument : given) in_call_order.push_back(builder_.operand(argument));
  std::vector<Operand> operands;
  for (std::size_t i = 0; i < parameters.size(); ++i)
    operands.push_back(binding[i] == left_out ? Operand{.literal = literal_default(parameters[i])}
                                              : std::move(in_call_order[binding[i]]));
  builder_.end(Exit::Call, where, std::move(operands)).callee = &function;
  context_.want(function);
  return builder_.continue_after_call(wanted, where);
}

Lowering::Terms Lowering::call_dynamic(DynamicCall::Is is, const Expr& call, std::size_t wanted) {
  const Location where = at(call.where);
  std::vector<std::string_view> labels = labels_of(call);
  std::vector<Operand> operands;
  if (is == DynamicCall::Is::Library) {
    operands.push_back({.literal = std::string(call.name)});
  } else {
    if (labels.empty()) throw Error("{} needs the name of a function", call.name);
    check_results(call.name, 1, wanted);
    labels.erase(labels.begin());
  }
  for (const TermId argument : lower_arguments(call)) operands.push_back(builder_.operand(argument));
  builder_.end(Exit::DynamicCall, where, std::move(operands)).dynamic =
      std::make_unique<DynamicCall>(DynamicCall{is, scope_->function->module, std::move(labels)});
  return builder_.continue_after_call(wanted, where);
}

Lowering::TermId Lowering::lower_special_form(const Expr& call) {
  if (call.name == "exists") return lower_exists(call);
  const auto has_name = [](const Expr& entry) { return !entry.label.empty(); };
  if (call.operands.empty() || !std::ranges::all_of(call.operands, has_name))
    return builder_.apply("list", lower_arguments(call), at(call.where));
  Terms arguments;
  for (const Expr& entry : call.operands) {
    arguments.push_back(builder_.literal(std::string(entry.label), at(entry.label_where)));
    arguments.push_back(lower(entry));
  }
  return builder_.apply("named list", std::move(arguments), at(call.where));
}

Lowering::TermId Lowering::lower_exists(const Expr& call) {
  const Expr* subject = call.operands.size() == 1 ? call.operands.data() : nullptr;
  if (!subject || (subject->is != Expr::Is::Variable && !subject->literal.is_string()))
    throw Error("exists needs a variable, or its name in quotes");
  const Slot slot = declare(subject->is == Expr::Is::Variable ? subject->name : subject->literal.text());
  const Slot answer = builder_.add_temporary();
  builder_.settle_effects();
  builder_.assign(answer, builder_.literal(true, call.where));
  builder_.end(Exit::IfSet, call.where, {{.slot = slot}});
  auto [is_set, is_unset] = builder_.fork();
  builder_.begin(is_unset);
  builder_.assign(answer, builder_.literal(false, call.where));
  is_set.push_back(builder_.jump()[0]);
  builder_.begin(is_set);
  return builder_.variable(answer, call.where);
}

Function& Lowering::find_qualified(std::string_view name) const {
  const std::string_view alias = name.substr(0, name.find(':'));
  const std::string_view plain = name.substr(alias.size() + 2);
  const auto& aliases = scope_->function->module->aliases;
  std::vector<std::string_view> known;
  const auto sourced = aliases.find(alias);
  if (sourced == aliases.end()) {
    for (const auto& entry : aliases) known.push_back(entry.first);
    throw Error("this file sources nothing as '{}'{}", alias, suggest(alias, known));
  }
  if (Function* function = sourced->second->find(plain)) return *function;
  for (const auto& entry : sourced->second->functions) known.push_back(entry.first);
  throw Error("{} has no function '{}'{}", sourced->second->path, plain, suggest(plain, known));
}

void Lowering::refuse_unknown_function(std::string_view name) const {
  std::vector<std::string_view> known = systemds_library_names();
  if (std::ranges::find(known, name) != known.end())
    throw Error(
        "'{}' is a function of SystemDS's script library that Hoplop does not bundle; to use SystemDS's own, add -lib "
        "with the path of its scripts folder",
        name);
  const Module& module = *scope_->function->module;
  for (const auto& [alias, sourced] : module.aliases)
    if (sourced->find(name)) throw Error("unknown function '{0}'; did you mean '{1}::{0}'?", name, alias);
  const std::vector<std::string> bundled = context_.modules.library_names();
  known.insert(known.end(), bundled.begin(), bundled.end());
  known.insert(known.end(), {"eval", "evalList", "exists"});
  std::ranges::copy(module.function_names(), std::back_inserter(known));
  for (const std::string_view builtin : hops::operator_names())
    if (is_identifier(builtin.substr(0, builtin.find('.')))) known.push_back(builtin);
  throw Error("unknown function '{}'{}", name, suggest(name, known));
}

}  // namespace hoplop
