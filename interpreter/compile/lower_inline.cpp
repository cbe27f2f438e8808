// Small functions without control flow become part of the caller's block, so that fusion sees through them.

#include <algorithm>

#include "interpreter/compile/lowering.hpp"
#include "lops/settings.hpp"
#include "runtime/scalar/cast.hpp"

namespace hoplop {
namespace {

using ast::Expr;
using ast::Statement;

// In nodes of the syntax tree.
constexpr std::size_t largest_function = 300;
constexpr std::size_t most_per_statement = 1000;

// Adds to `size`, and gives up once that is too large.
bool fits(const Expr& expr, std::size_t& size) {
  if (++size > largest_function || (expr.is == Expr::Is::Call && expr.name == "exists")) return false;
  return std::ranges::all_of(expr.operands, [&](const Expr& operand) { return fits(operand, size); });
}

std::optional<std::size_t> size_if_inlinable(const ast::Function& function) {
  std::size_t size = 1;
  std::vector<std::string_view> set;
  for (const ast::Declaration& parameter : function.parameters) {
    if (parameter.fallback && !fits(*parameter.fallback, size)) return std::nullopt;
    set.push_back(parameter.name);
  }
  for (const Statement& statement : function.body) {
    if (statement.is != Statement::Is::Assign && statement.is != Statement::Is::AddTo) return std::nullopt;
    if (!fits(statement.values[0], size)) return std::nullopt;
    for (const Expr& target : statement.targets) {
      if (!fits(target, size)) return std::nullopt;
      set.push_back(ast::variable_of(target).name);
    }
  }
  const auto is_set = [&](const ast::Declaration& output) { return std::ranges::find(set, output.name) != set.end(); };
  return std::ranges::all_of(function.outputs, is_set) ? std::optional(size) : std::nullopt;
}

}  // namespace

bool Lowering::claim_inlining(const Function& function) {
  if (!lops::settings().optimize) return false;
  for (const Scope* scope = scope_; scope; scope = scope->caller)
    if (scope->function == &function) return false;
  const std::optional<std::size_t> size = size_if_inlinable(*function.syntax);
  if (!size || inlined_size_ + *size > most_per_statement) return false;
  inlined_size_ += *size;
  return true;
}

Lowering::Terms Lowering::inline_call(const Function& function, const Binding& binding, const Terms& arguments,
                                      Location where, std::size_t wanted) {
  const ast::Function& syntax = *function.syntax;
  builder_.settle_effects();
  Scope scope{.function = &function, .caller = scope_, .call = where};
  // An error ends the lowering, but its handlers still ask the outer scopes for locations.
  const auto leave = [](Lowering* lowering) { lowering->scope_ = lowering->scope_->caller; };
  const std::unique_ptr<Lowering, decltype(leave)> in_callee(this);
  scope_ = &scope;

  for (std::size_t i = 0; i < syntax.parameters.size(); ++i) {
    const ast::Declaration& parameter = syntax.parameters[i];
    const TermId argument = binding[i] == left_out ? lower(*parameter.fallback) : arguments[binding[i]];
    builder_.assign(declare(parameter.name), converted(argument, parameter.scalar_type, where));
  }
  lower_body(syntax.body);
  Terms results;
  for (const ast::Declaration& output : std::span(syntax.outputs).first(wanted)) {
    const TermId value = builder_.variable(declare(output.name), where);
    results.push_back(output.scalar_type == Kind::Double ? builder_.apply("double result", {value}, where) : value);
  }
  return results;
}

Lowering::TermId Lowering::converted(TermId argument, Kind type, Location where) {
  if (type == Kind::None) return argument;
  if (const Value& known = builder_[argument].literal; known.is_number() || known.kind() == type)
    return builder_.literal(cast_scalar(known, type), where);
  const std::string_view name = type == Kind::Bool     ? "boolean parameter"
                                : type == Kind::Int    ? "int parameter"
                                : type == Kind::Double ? "double parameter"
                                                       : "string parameter";
  return builder_.apply(name, {argument}, where);
}

}  // namespace hoplop
