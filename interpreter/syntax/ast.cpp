#include "interpreter/syntax/ast.hpp"

namespace hoplop::ast {

void for_each_assigned(const Statement& statement, FunctionRef<void(std::string_view)> visit) {
  for (const Expr& target : statement.targets) visit(variable_of(target).name);
  for (const Body& body : statement.bodies)
    for (const Statement& inner : body) for_each_assigned(inner, visit);
}

}  // namespace hoplop::ast
