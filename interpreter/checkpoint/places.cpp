#include "interpreter/checkpoint/places.hpp"

#include <algorithm>

namespace hoplop::checkpoint {
namespace {

// These words are part of the format. A "step" has no place in the text, so only the same code finds it again.
std::string_view construct_of(const Step& step, bool is_innermost) {
  switch (step.exit) {
    case Exit::Enter:
      return "function";
    case Exit::Branch:
      return "condition";
    case Exit::ForStart:
    case Exit::ParforStart:
      return "loop start";
    case Exit::ForNext:
    case Exit::ParforNext:
      return "loop";
    case Exit::Call:
    case Exit::DynamicCall:
      return is_innermost ? "return" : "call";
    default:
      return "step";
  }
}

bool fits(const Step& step, const SavedCall& saved) {
  return construct_of(step, saved.construct == "return") == saved.construct &&
         step.edges[saved.outcome].target != Edge::nowhere && (saved.parfor_left.empty() || step.parfor);
}

std::vector<Index> offsets_of(const Step& step) {
  std::vector<Index> offsets;
  if (step.where == Location::Unknown || step.exit == Exit::Enter) return offsets;
  for (const SourceLine& line : source_map().lines_of(step.where))
    offsets.push_back(static_cast<Index>(line.place) - line.file->base);
  return offsets;
}

// No variable of a script starts so.
bool is_temporary(std::string_view name) { return name.starts_with('_'); }

// Equal only for functions in which the same steps set and read the same slots.
Checksum code_of(const Function& function) {
  io::OutputPiece bytes;
  Encoder to(bytes);
  for (const std::string& name : function.variable_names) to.text(name);
  for (const Step& step : function.steps) {
    to.text(construct_of(step, false));
    for (const Edge& edge : step.edges) to.integer(edge.target);
    for (const Operand& operand : step.operands) to.integer(operand.slot);
    for (const Slot result : step.results) to.integer(result);
    for (const hops::Statement& statement : statements_of(step)) {
      to.integer(statement.target);
      for (const hops::Term& term : statement.terms) term.op ? to.text(term.op->name()) : to.integer(term.slot);
    }
  }
  return checksum_of(bytes.bytes());
}

std::map<std::string_view, Index> by_name(const SavedCall& saved) {
  return {saved.variables.begin(), saved.variables.end()};
}

}  // namespace

Places::Places(const Function& function) : function_(function), code_(code_of(function)), live_(function) {
  name_slots();
  find_constants();
}

void Places::name_slots() {
  names_ = function_.variable_names;
  constexpr std::string_view parts[loop_state_slots] = {"current", "last", "increment"};
  for (const Step& step : function_.steps)
    for (int i = 0; starts_loop(step) && i < loop_state_slots; ++i)
      names_[step.loop_state + i] = fmt::format("{}@{}", parts[i], offsets_of(step)[0]);
}

// The optimizer puts these into the code and drops their variables, which other code may want to read.
void Places::find_constants() {
  std::vector<int> assignments(names_.size());
  for (const Step& step : function_.steps) {
    for (const Slot result : step.results) ++assignments[result];
    for (const hops::Statement& statement : statements_of(step)) {
      if (statement.target == no_slot) continue;
      ++assignments[statement.target];
      if (const Value& literal = statement.terms.back().literal; literal.is_scalar())
        constants_.emplace_back(statement.target, literal);
    }
  }
  std::erase_if(constants_,
                [&](const auto& one) { return assignments[one.first] > 1 || is_temporary(names_[one.first]); });
}

std::vector<Slot> Places::live_along(const Step& step, Index edge) const {
  const std::int32_t target = step.edges[edge].target;
  return target == Edge::nowhere ? std::vector<Slot>() : live_.at(target);
}

std::vector<Slot> Places::needed_at(const Step& step, const SavedCall& saved) const {
  const bool in_parfor = !saved.parfor_left.empty();
  if (!in_parfor && saved.construct != "call") return live_along(step, saved.outcome);
  // The step's exit is under way, having taken its operands and not yet set its results.
  std::vector<Slot> needed = live_along(step, 0);
  for (const Slot result : step.results) std::erase(needed, result);
  std::ranges::copy(live_along(step, 1), std::back_inserter(needed));
  for (int i = 0; in_parfor && i < loop_state_slots; ++i) needed.push_back(step.loop_state + i);
  std::ranges::sort(needed);
  needed.erase(std::unique(needed.begin(), needed.end()), needed.end());
  return needed;
}

void Places::describe(const Machine::Call& call, const Machine::Pause* pause, FunctionRef<Index(const Value&)> save,
                      SavedCall& saved) const {
  saved.construct = construct_of(*call.step, pause != nullptr);
  saved.offsets = offsets_of(*call.step);
  if (pause) saved.outcome = pause->edge;
  if (pause) saved.parfor_left = pause->parfor_left;
  saved.code = code_;
  saved.step = call.step - function_.steps.data();
  const std::vector<Slot> needed = needed_at(*call.step, saved);
  for (const Slot slot : needed) saved.variables.emplace_back(names_[slot], save(call.frame[slot]));
  for (const auto& [slot, value] : constants_)
    if (!std::ranges::binary_search(needed, slot)) saved.variables.emplace_back(names_[slot], save(value));
}

const Step* Places::find_in_text(const SavedCall& saved) const {
  // A temporary holds part of an expression, and other code may cut that elsewhere.
  const auto names_temporary = [](const auto& variable) { return is_temporary(variable.first); };
  if (saved.construct == "step" || std::ranges::any_of(saved.variables, names_temporary)) return nullptr;
  // The condition of a `while` has two steps, which lead to the same places.
  for (const Step& step : function_.steps)
    if (fits(step, saved) && offsets_of(step) == saved.offsets) return &step;
  return nullptr;
}

const Step* Places::find(const SavedCall& saved) const {
  const bool is_same_code = saved.code == code_ && saved.step < std::ssize(function_.steps);
  const Step* step = is_same_code ? &function_.steps[saved.step] : find_in_text(saved);
  if (!step || !fits(*step, saved)) return nullptr;
  const auto given = by_name(saved);
  const auto is_given = [&](Slot slot) { return given.contains(names_[slot]); };
  return std::ranges::all_of(needed_at(*step, saved), is_given) ? step : nullptr;
}

void Places::fill(const SavedCall& saved, const Step& step, std::span<const Value> values, Value* frame) const {
  const auto given = by_name(saved);
  for (const Slot slot : needed_at(step, saved)) frame[slot] = values[given.at(names_[slot])];
}

}  // namespace hoplop::checkpoint
