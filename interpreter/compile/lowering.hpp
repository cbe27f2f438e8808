#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "interpreter/compile/graph_builder.hpp"
#include "interpreter/link/binding.hpp"
#include "interpreter/link/modules.hpp"

namespace hoplop {

// The values of $name and $1, by what follows the dollar sign.
using ScriptArguments = std::map<std::string, Value, std::less<>>;

// What the lowering of one function needs from the rest of the program.
struct CompileContext {
  Modules modules;
  ScriptArguments arguments;
  std::vector<Function*> waiting;  // Wanted, and not compiled yet.

  void want(Function& function) {
    if (!std::exchange(function.wanted, true)) waiting.push_back(&function);
  }
};

// Checks the names in one function, and turns it into a FlowGraph. The parts are in lower_*.cpp.
class Lowering {
 public:
  Lowering(CompileContext& context, const Function& function) : context_(context), own_scope_{.function = &function} {}

  FlowGraph run();

 private:
  using TermId = GraphBuilder::TermId;
  using Terms = std::vector<TermId>;
  using Edges = GraphBuilder::Edges;

  // The variables of the function being lowered, or of one that is being inlined into it.
  struct Scope {
    const Function* function;
    Scope* caller = nullptr;
    Location call = Location::Unknown;
    std::unordered_map<std::string_view, Slot> variables;  // Those that may be set by this point.
  };

  struct LoopExits {
    bool is_parfor = false;
    Edges breaks;
    Edges nexts;
  };

  // lower_statements.cpp
  void lower_parameters();
  void lower_body(const ast::Body& body);
  void lower_statement(const ast::Statement& statement);
  void lower_assignment(const ast::Statement& statement);
  void lower_add_to(const ast::Statement& statement);
  void assign(const ast::Expr& target, TermId value);
  void lower_if(const ast::Statement& statement);
  void lower_while(const ast::Statement& statement);
  void lower_for(const ast::Statement& statement);
  LoopExits lower_loop_body(const ast::Statement& statement);
  void lower_loop_exit(const ast::Statement& statement);
  GraphBuilder::Fork lower_condition(const ast::Expr& condition);
  std::unique_ptr<ParforPlan> parfor_options(const ast::Statement& statement);
  void end_statement();

  // lower_expressions.cpp
  TermId lower(const ast::Expr& expr);
  TermId lower_chain(const ast::Expr& chain);
  Terms lower_indexes(const ast::Expr& index, TermId indexed);
  TermId apply_operator(std::string_view name, Terms operands, Location where);
  bool is_natural_log(const ast::Expr& expr) const;
  // Whether this code gets SystemDS's answers at NaN: `round` gives 0, and `(a < b) == 0` means `a >= b`. Without the
  // first its glm does not end, and without the second its imputeByMode counts the gaps.
  bool follows_systemds() const { return scope_->function->module->is_foreign_library; }
  const Value& script_argument(const ast::Expr& expr) const;
  Slot declare(std::string_view name);
  Slot slot_of(const ast::Expr& variable) const;
  // Where a place in the text of the current scope's function is in the program.
  Location at(Location written) const;

  // lower_calls.cpp. These give one term for each result that is wanted.
  Terms lower_call(const ast::Expr& call, std::size_t wanted);
  Terms dispatch_call(const ast::Expr& call, std::size_t wanted);
  Terms call_builtin(const hops::Operator& op, const ast::Expr& call, std::size_t wanted);
  TermId round_nan_to_zero(const ast::Expr& call);
  Terms call_library(Module& library, const ast::Expr& call, std::size_t wanted);
  Terms call_function(Function& function, const ast::Expr& call, std::size_t wanted);
  Terms call_dynamic(DynamicCall::Is is, const ast::Expr& call, std::size_t wanted);
  TermId lower_special_form(const ast::Expr& call);
  TermId lower_exists(const ast::Expr& call);
  Terms lower_arguments(const ast::Expr& call);
  Function& find_qualified(std::string_view name) const;
  [[noreturn]] void refuse_unknown_function(std::string_view name) const;

  // lower_inline.cpp
  bool claim_inlining(const Function& function);
  Terms inline_call(const Function& function, const Binding& binding, const Terms& arguments, Location where,
                    std::size_t wanted);
  TermId converted(TermId argument, Kind type, Location where);

  CompileContext& context_;
  GraphBuilder builder_;
  Scope own_scope_;
  Scope* scope_ = &own_scope_;
  std::vector<LoopExits> loops_;
  // Variables whose only assignment stands outside all branches and loops, and gave them a literal.
  std::unordered_map<Slot, Value> constants_;
  std::size_t inlined_size_ = 0;  // In the current statement.
};

}  // namespace hoplop
