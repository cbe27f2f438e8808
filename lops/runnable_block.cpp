#include "lops/runnable_block.hpp"

namespace hoplop::lops {

void RunnableBlock::run(Value* frame) const {
  using hops::Term;
  for (const hops::Statement& statement : block_.statements) {
    std::vector<Value> values;
    for (const Term& term : statement.terms) try {
        if (term.is == Term::Is::Variable && frame[term.slot].is_none())
          throw Error("the variable '{}' is not set", (*block_.variable_names)[term.slot]);
        std::vector<Value> arguments;
        for (const auto argument : term.arguments) arguments.push_back(values[argument]);
        values.push_back(term.op                         ? term.op->call(arguments)
                         : term.is == Term::Is::Variable ? frame[term.slot]
                                                         : term.literal);
      } catch (Error& error) {
        error.locate(term.where);
        throw;
      }
    if (statement.target != hops::no_slot) frame[statement.target] = values.back();
    for (const hops::Slot slot : statement.dead_after) frame[slot] = {};
  }
}

}  // namespace hoplop::lops
