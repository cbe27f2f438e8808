#include "interpreter/check/writers.hpp"

#include <algorithm>
#include <set>

namespace hoplop::check {
namespace {

bool has_write(const hops::Statement& statement) {
  return std::ranges::any_of(statement.terms,
                             [](const hops::Term& term) { return term.op && term.op->name() == "write"; });
}

}  // namespace

bool reaches_write(const Function& start) {
  std::set<const Function*> seen = {&start};
  for (std::vector<const Function*> waiting = {&start}; !waiting.empty();) {
    const Function& function = *waiting.back();
    waiting.pop_back();
    for (const Step& step : function.steps) {
      if (step.dynamic || (step.block && std::ranges::any_of(step.block->block().statements, has_write))) return true;
      if (step.callee && seen.insert(step.callee).second) waiting.push_back(step.callee);
    }
  }
  return false;
}

}  // namespace hoplop::check
