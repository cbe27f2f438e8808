#include <algorithm>
#include <stdexcept>

#include "interpreter/compile/lowering.hpp"
#include "interpreter/link/suggest.hpp"
#include "interpreter/syntax/source_map.hpp"
#include "lops/settings.hpp"

namespace hoplop {

using ast::Expr;

namespace {

// The comparison that says the opposite of `link` if `next` is `== 0`; otherwise nothing.
std::string_view denied_comparison(const Expr& link, const Expr& next) {
  if (next.label != "==" || !next.literal.is_number() || next.literal.number() != 0) return {};
  return link.label == "<" ? ">=" : link.label == "<=" ? ">" : link.label == ">" ? "<=" : link.label == ">=" ? "<" : "";
}

}  // namespace

Lowering::TermId Lowering::lower(const Expr& expr) {
  switch (expr.is) {
    case Expr::Is::Literal:
      return builder_.literal(expr.literal, at(expr.where));
    case Expr::Is::Variable: {
      const Slot slot = slot_of(expr);
      const auto constant = constants_.find(slot);
      return constant == constants_.end() ? builder_.variable(slot, at(expr.where))
                                          : builder_.literal(constant->second, at(expr.where));
    }
    case Expr::Is::IfDef:
      if (!context_.arguments.contains(expr.name)) return lower(expr.operands[0]);
      [[fallthrough]];
    case Expr::Is::Argument:
      return builder_.literal(script_argument(expr), at(expr.where));
    case Expr::Is::Call:
      return lower_call(expr, 1)[0];
    case Expr::Is::Operator:
      return apply_operator(expr.name, lower_arguments(expr), at(expr.where));
    case Expr::Is::Chain:
      return lower_chain(expr);
    case Expr::Is::Index: {
      const TermId whole = lower(expr.operands[0]);
      Terms arguments = lower_indexes(expr, whole);
      arguments.insert(arguments.begin(), whole);
      return builder_.apply("[]", std::move(arguments), at(expr.where));
    }
    case Expr::Is::OpenEnd:
      break;
  }
  throw std::logic_error("an open end stands outside an index");
}

// `A * log(B)` and `log(B) * A` are an operator of their own, which is 0 wherever A is.
Lowering::TermId Lowering::lower_chain(const Expr& chain) {
  const auto times_log = [&](const Expr& right) { return right.label == "*" && is_natural_log(right); };
  const std::vector<Expr>& operands = chain.operands;
  const bool log_first = operands[1].label == "*" && is_natural_log(operands[0]) && !times_log(operands[1]);
  TermId left = lower(log_first ? operands[0].operands[0] : operands[0]);
  for (std::size_t i = 1; i < operands.size(); ++i) {
    const Expr& right = operands[i];
    const Location where = at(right.label_where);
    const std::string_view denied =
        follows_systemds() && i + 1 < operands.size() ? denied_comparison(right, operands[i + 1]) : "";
    if (i == 1 && log_first)
      left = builder_.apply("x * log(y)", {lower(right), left}, where);
    else if (times_log(right))
      left = builder_.apply("x * log(y)", {left, lower(right.operands[0])}, where);
    else
      left = apply_operator(denied.empty() ? right.label : denied, {left, lower(right)}, where);
    if (!denied.empty()) ++i;
  }
  return left;
}

bool Lowering::is_natural_log(const Expr& expr) const {
  return expr.is == Expr::Is::Call && expr.name == "log" && expr.operands.size() == 1 &&
         expr.operands[0].label.empty() && !scope_->function->module->find("log");
}

// Tests on literals are decided here, so that the branches that they rule out never split a block.
Lowering::TermId Lowering::apply_operator(std::string_view name, Terms operands, Location where) {
  const hops::Operator& op = hops::get_operator(name);
  const bool compares = name.find_first_of("<>=") == 0 || name == "!=";
  const bool is_logic = name == "!" || name == "&" || name == "|";
  const auto is_known = [&](TermId term) {
    return compares ? builder_[term].literal.is_scalar() : is_logic && builder_[term].literal.is_number();
  };
  if (!lops::settings().optimize || operands.empty() || !std::ranges::all_of(operands, is_known))
    return builder_.apply(op, std::move(operands), where);
  std::vector<Value> values;
  for (const TermId term : operands) values.push_back(builder_[term].literal);
  return builder_.literal(op.call(values), where);
}

Lowering::Terms Lowering::lower_indexes(const Expr& index, TermId indexed) {
  Terms bounds;
  for (std::size_t i = 1; i < index.operands.size(); ++i) {
    const Expr& bound = index.operands[i];
    bounds.push_back(bound.is == Expr::Is::OpenEnd
                         ? builder_.apply(i == 2 ? "nrow" : "ncol", {builder_.duplicate(indexed)}, at(bound.where))
                         : lower(bound));
  }
  return bounds;
}

const Value& Lowering::script_argument(const Expr& expr) const {
  if (const auto found = context_.arguments.find(expr.name); found != context_.arguments.end()) return found->second;
  if (expr.name[0] <= '9') throw Error(at(expr.where), "the argument ${} was not given; pass it with -args", expr.name);
  std::vector<std::string_view> given;
  for (const auto& [name, value] : context_.arguments) given.push_back(name);
  throw Error(at(expr.where), "the argument ${0} was not given; pass it with -nvargs {0}=VALUE{1}", expr.name,
              suggest(expr.name, given));
}

Slot Lowering::declare(std::string_view name) {
  const auto [entry, is_new] = scope_->variables.try_emplace(name);
  if (is_new) entry->second = scope_->caller ? builder_.add_temporary() : builder_.add_variable(std::string(name));
  return entry->second;
}

Slot Lowering::slot_of(const Expr& variable) const {
  if (const auto found = scope_->variables.find(variable.name); found != scope_->variables.end()) return found->second;
  std::vector<std::string_view> known = {"TRUE", "FALSE", "Inf", "NaN"};
  for (const auto& [name, slot] : scope_->variables) known.push_back(name);
  std::string help = suggest(variable.name, known);
  const ast::Function& top_level = scope_->function->module->syntax.top_level;
  if (scope_->function->syntax != &top_level)
    for (const ast::Statement& statement : top_level.body)
      ast::for_each_assigned(statement, [&](std::string_view name) {
        if (name == variable.name) help = "; a function sees only its parameters, and no variables of the script";
      });
  throw Error(at(variable.where), "the variable '{}' is not set by any earlier line{}", variable.name, help);
}

Location Lowering::at(Location written) const {
  return scope_->caller ? source_map().inlined(written, {scope_->function->name(), scope_->call}) : written;
}

}  // namespace hoplop
