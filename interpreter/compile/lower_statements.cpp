#include <algorithm>

#include "interpreter/compile/lowering.hpp"
#include "lops/settings.hpp"
#include "runtime/text/number_text.hpp"

namespace hoplop {
namespace {

using ast::Expr;
using ast::Statement;

void append(GraphBuilder::Edges& edges, const GraphBuilder::Edges& more) {
  edges.insert(edges.end(), more.begin(), more.end());
}

std::unordered_map<std::string_view, int> count_assignments(const ast::Function& function) {
  std::unordered_map<std::string_view, int> counts;
  for (const ast::Declaration& parameter : function.parameters) ++counts[parameter.name];
  for (const Statement& statement : function.body)
    ast::for_each_assigned(statement, [&](std::string_view name) { ++counts[name]; });
  return counts;
}

}  // namespace

FlowGraph Lowering::run() {
  const ast::Function& function = *scope_->function->syntax;
  lower_parameters();
  auto assignments = count_assignments(function);
  for (const Statement& statement : function.body) {
    const bool may_be_constant = lops::settings().optimize && statement.is == Statement::Is::Assign &&
                                 statement.targets.size() == 1 && statement.values[0].is != Expr::Is::Call &&
                                 assignments[statement.targets[0].name] == 1;
    if (!may_be_constant) {
      lower_statement(statement);
      continue;
    }
    const TermId value = lower(statement.values[0]);
    if (builder_[value].literal.is_scalar()) constants_[declare(statement.targets[0].name)] = builder_[value].literal;
    assign(statement.targets[0], value);
    end_statement();
  }
  std::vector<Operand> outputs;
  for (const ast::Declaration& output : function.outputs)
    outputs.push_back({.slot = declare(output.name), .where = output.where});
  builder_.end(Exit::Return, function.where, std::move(outputs));
  return builder_.finish();
}

// Callers pass the defaults that are literals, and leave the others to this prologue.
void Lowering::lower_parameters() {
  const ast::Function& function = *scope_->function->syntax;
  Step& enter = builder_.end(Exit::Enter, function.where);
  for (const ast::Declaration& parameter : function.parameters)
    enter.results.push_back(builder_.add_variable(std::string(parameter.name)));
  builder_.begin(builder_.fork().first);
  for (Slot slot = 0; const ast::Declaration& parameter : function.parameters) {
    if (parameter.fallback && literal_default(parameter).is_none()) {
      builder_.end(Exit::IfSet, parameter.where, {{.slot = slot}});
      auto [given, missing] = builder_.fork();
      builder_.begin(missing);
      builder_.assign(slot, converted(lower(*parameter.fallback), parameter.scalar_type, parameter.where));
      end_statement();
      append(given, builder_.jump());
      builder_.begin(given);
    }
    scope_->variables[parameter.name] = slot++;
  }
}

void Lowering::end_statement() {
  if (scope_->caller) return;
  builder_.end_statement();
  inlined_size_ = 0;
}

void Lowering::lower_body(const ast::Body& body) {
  for (const Statement& statement : body) lower_statement(statement);
}

void Lowering::lower_statement(const Statement& statement) {
  switch (statement.is) {
    case Statement::Is::Assign:
      return lower_assignment(statement);
    case Statement::Is::AddTo:
      return lower_add_to(statement);
    case Statement::Is::If:
      return lower_if(statement);
    case Statement::Is::While:
      return lower_while(statement);
    case Statement::Is::For:
    case Statement::Is::Parfor:
      return lower_for(statement);
    case Statement::Is::Break:
    case Statement::Is::Next:
      return lower_loop_exit(statement);
  }
}

void Lowering::lower_assignment(const Statement& statement) {
  const Expr& value = statement.values[0];
  const Terms results = value.is == Expr::Is::Call ? lower_call(value, statement.targets.size()) : Terms{lower(value)};
  for (std::size_t i = 0; i < statement.targets.size(); ++i) assign(statement.targets[i], results[i]);
  if (statement.targets.empty() && !results.empty()) builder_.assign(no_slot, results[0]);  // Only at the prompt.
  end_statement();
}

void Lowering::assign(const Expr& target, TermId value) {
  if (target.is == Expr::Is::Variable) return builder_.assign(declare(target.name), value);
  const Slot slot = slot_of(target.operands[0]);
  const TermId whole = builder_.variable(slot, at(target.operands[0].where));
  Terms arguments = lower_indexes(target, whole);
  arguments.insert(arguments.begin(), {whole, value});
  builder_.assign(slot, builder_.apply("[]=", std::move(arguments), at(target.where)));
}

void Lowering::lower_add_to(const Statement& statement) {
  const Expr& target = statement.targets[0];
  const Slot slot = slot_of(ast::variable_of(target));
  const Location where = at(target.where);
  const TermId whole = builder_.variable(slot, at(statement.where));
  if (target.is == Expr::Is::Variable) {
    builder_.assign(slot, builder_.apply("+", {whole, lower(statement.values[0])}, where));
    return end_statement();
  }
  Terms write = lower_indexes(target, whole);
  Terms read = {builder_.duplicate(whole)};
  for (const TermId index : write) read.push_back(builder_.duplicate(index));
  const TermId part = builder_.apply("[]", std::move(read), where);
  write.insert(write.begin(), {whole, builder_.apply("+", {part, lower(statement.values[0])}, where)});
  builder_.assign(slot, builder_.apply("[]=", std::move(write), where));
  end_statement();
}

// A branch that a literal rules out gets no edge. It is lowered all the same, which checks its names.
GraphBuilder::Fork Lowering::lower_condition(const Expr& condition) {
  const TermId term = lower(condition);
  GraphBuilder::Fork fork;
  if (const Value& known = builder_[term].literal; known.is_number()) {
    (known.number() != 0 ? fork.first : fork.second) = builder_.jump();
  } else {
    builder_.end(Exit::Branch, condition.where, {builder_.operand(term)});
    fork = builder_.fork();
  }
  end_statement();
  return fork;
}

void Lowering::lower_if(const Statement& statement) {
  Edges done;
  for (std::size_t i = 0; i < statement.values.size(); ++i) {
    const auto [holds, fails] = lower_condition(statement.values[i]);
    builder_.begin(holds);
    lower_body(statement.bodies[i]);
    append(done, builder_.jump());
    builder_.begin(fails);
  }
  if (statement.bodies.size() > statement.values.size()) lower_body(statement.bodies.back());
  append(done, builder_.jump());
  builder_.begin(done);
}

// Leaves the builder where an iteration ends.
Lowering::LoopExits Lowering::lower_loop_body(const Statement& statement) {
  // An iteration may read what a later line set in the one before.
  if (loops_.empty()) ast::for_each_assigned(statement, [&](std::string_view name) { declare(name); });
  loops_.push_back({.is_parfor = statement.is == Statement::Is::Parfor});
  lower_body(statement.bodies[0]);
  LoopExits exits = std::move(loops_.back());
  loops_.pop_back();
  append(exits.nexts, builder_.jump());
  builder_.begin(exits.nexts);
  return exits;
}

void Lowering::lower_loop_exit(const Statement& statement) {
  const bool breaks = statement.is == Statement::Is::Break;
  if (loops_.empty() || (breaks && loops_.back().is_parfor))
    throw Error(statement.where, "'{}' must stand in the body of a for or while loop", breaks ? "break" : "next");
  append(breaks ? loops_.back().breaks : loops_.back().nexts, builder_.jump());
  builder_.begin({});
}

// The condition is tested before the loop and again at the end of its body, where it joins the body's last block.
void Lowering::lower_while(const Statement& statement) {
  auto [enters, skips] = lower_condition(statement.values[0]);
  builder_.open_loop();
  const int body = builder_.begin(enters);
  Edges exits = lower_loop_body(statement).breaks;
  const auto [repeats, ends] = lower_condition(statement.values[0]);
  builder_.connect(repeats, body);
  append(exits, ends);
  builder_.close_loop(exits);
  append(skips, exits);
  builder_.begin(skips);
}

void Lowering::lower_for(const Statement& statement) {
  const bool parallel = statement.is == Statement::Is::Parfor;
  Terms terms;
  for (const Expr& bound : statement.values) terms.push_back(lower(bound));
  std::vector<Operand> bounds;
  for (const TermId term : terms) bounds.push_back(builder_.operand(term));
  const Slot variable = declare(statement.targets[0].name);
  const Slot state = builder_.add_variable("_current");
  builder_.add_variable("_last");
  builder_.add_variable("_increment");

  Step& start = builder_.end(parallel ? Exit::ParforStart : Exit::ForStart, statement.where, std::move(bounds));
  start.results = {variable};
  start.loop_state = state;
  if (parallel) start.parfor = parfor_options(statement);
  auto [enters, skips] = builder_.fork();
  end_statement();

  builder_.open_loop();
  const int body = builder_.begin(enters);
  Edges exits = lower_loop_body(statement).breaks;
  Step& next = builder_.end(parallel ? Exit::ParforNext : Exit::ForNext, statement.where);
  next.results = {variable};
  next.loop_state = state;
  const auto [repeats, ends] = builder_.fork();
  builder_.connect(repeats, body);
  append(exits, ends);
  builder_.close_loop(exits);
  append(skips, exits);
  builder_.begin(skips);
}

std::unique_ptr<ParforPlan> Lowering::parfor_options(const Statement& statement) {
  auto plan = std::make_unique<ParforPlan>();
  for (const Expr& option : statement.options) {
    if (option.label != "check" && option.label != "par") continue;
    const Value& given = option.is == Expr::Is::Argument ? script_argument(option) : option.literal;
    const auto number =
        given.is_scalar() ? parse_double(given.is_number() ? to_text(given.number()) : given.text()) : std::nullopt;
    if (option.label == "par") {
      plan->most_workers = static_cast<int>(std::clamp<Index>(truncate_to_integer(number.value_or(0)), 0, 1 << 20));
    } else {
      if (number != 0.0 && number != 1.0) throw Error(option.where, "the parfor parameter 'check' must be 0 or 1");
      plan->checked = number == 1.0;
    }
  }
  return plan;
}

}  // namespace hoplop
