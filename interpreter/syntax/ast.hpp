#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/base/error.hpp"
#include "runtime/base/function_ref.hpp"
#include "runtime/value/value.hpp"

// The syntax tree. Long runs (a + b + ..., else if ...) are flat, so the parser's limit on nesting bounds its depth.
namespace hoplop::ast {

struct Expr {
  enum class Is : std::uint8_t {
    Literal,   // Unset for an index that is left out.
    Variable,  // name
    Argument,  // $name
    IfDef,     // ifdef($name, operands[0])
    Call,      // name(operands), each with its `label` if it is named
    Operator,  // The table entry `name` on the operands.
    Chain,     // The operands, folded from the left: each later one is joined by the operator in its `label`.
    Index,     // operands[0][operands[1]:operands[2], operands[3]:operands[4]]
    OpenEnd,   // The missing end of the index range `a:`.
  };

  Is is = Is::Literal;
  Location where = Location::Unknown;
  Location label_where = Location::Unknown;
  std::string_view name;
  std::string_view label;
  Value literal;
  std::vector<Expr> operands;
};

struct Statement;
using Body = std::vector<Statement>;

struct Statement {
  enum class Is : std::uint8_t {
    Assign,  // targets = values[0]; a call on its own has no targets
    AddTo,   // targets[0] += values[0]
    If,      // bodies[i] for the first true values[i]; a further body is the `else`
    While,   // bodies[0] while values[0]
    For,     // bodies[0] for targets[0] from values[0] to values[1], by values[2] if there is one
    Parfor,  // The same, with `options`.
    Break,
    Next,
  };

  Is is = Is::Assign;
  Location where = Location::Unknown;
  std::vector<Expr> targets;  // Variables, perhaps indexed.
  std::vector<Expr> values;
  std::vector<Expr> options;
  std::vector<Body> bodies;
};

// A parameter or an output.
struct Declaration {
  std::string_view name;
  Location where = Location::Unknown;
  Kind scalar_type = Kind::None;  // None unless a particular scalar type is declared.
  bool is_list = false;
  std::optional<Expr> fallback;
};

struct Function {
  std::string_view name;
  Location where = Location::Unknown;
  std::vector<Declaration> parameters;
  std::vector<Declaration> outputs;
  Body body;
  std::string_view heading;  // Its text up to the body.
};

struct Import {
  std::string_view alias;
  std::string path;  // With the folder of `setwd` in front.
  Location where = Location::Unknown;
};

struct File {
  std::vector<Import> imports;
  std::vector<Function> functions;
  Function top_level;
};

// The variable that a target sets.
inline const Expr& variable_of(const Expr& target) {
  return target.is == Expr::Is::Index ? target.operands[0] : target;
}

// Visits the name in each target, at any depth.
void for_each_assigned(const Statement& statement, FunctionRef<void(std::string_view)> visit);

}  // namespace hoplop::ast
