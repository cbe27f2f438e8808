#include "hops/explain.hpp"

#include <algorithm>
#include <array>

#include "runtime/text/number_text.hpp"

namespace hoplop::hops {
namespace {

std::string describe_size(Index size, Index most) {
  if (size != unknown) return std::to_string(size);
  return most != unknown ? fmt::format("<={}", most) : "?";
}

std::string describe_hop(const Dag& dag, const Hop& hop, const std::vector<std::string>& variable_names) {
  if (hop.is == Hop::Is::Read) return "read " + variable_names[hop.slot];
  if (hop.is == Hop::Is::Hoisted) return fmt::format("invariant {}", hop.slot);
  std::string inputs;
  for (const HopId input : hop.inputs) {
    if (!inputs.empty()) inputs += ", ";
    inputs +=
        dag[input].is == Hop::Is::Literal ? describe_literal(dag[input].facts.sample) : fmt::format("({})", input);
  }
  return fmt::format("{} [{}]", hop.op->name(), inputs);
}

}  // namespace

std::string describe_shape(const Facts& facts) {
  return fmt::format("{} x {}", describe_size(facts.rows, facts.most_rows), describe_size(facts.cols, facts.most_cols));
}

std::string describe(const Facts& facts) {
  constexpr std::array names = {"any",    "nothing", "scalar", "number", "boolean", "integer",
                                "double", "string",  "matrix", "frame",  "list"};
  std::string text = names[static_cast<std::size_t>(facts.type)];
  if (!facts.is_matrix()) return text;
  text += " " + describe_shape(facts);
  if (facts.sparse) text += ", sparse";
  if (facts.sparse && facts.nonzeros >= 0) text += fmt::format(", nnz <= {:.0f}", facts.nonzeros);
  return facts.remote ? text + ", distributed" : text;
}

std::string describe_literal(const Value& value) {
  if (!value.is_scalar()) return value.is_none() ? "-" : hoplop::describe(value);
  if (!value.is_string()) return to_text(value);
  constexpr std::size_t longest = 24;
  std::string text = value.text().substr(0, longest);
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return c < ' ' || c > '~'; }, '.');
  return fmt::format("\"{}{}\"", text, value.text().size() > longest ? "..." : "");
}

std::string explain(const Dag& dag, const std::vector<std::string>& variable_names) {
  std::string text;
  for (HopId id = 0; id < dag.size(); ++id) {
    const Hop& hop = dag[id];
    if (hop.is == Hop::Is::Literal) continue;
    text += fmt::format("    ({}) {} : {}", id, describe_hop(dag, hop, variable_names), describe(hop.facts));
    const double bytes = dag.memory_estimate(id);
    if (hop.is == Hop::Is::Call && bytes > 0 && bytes < infinity)
      text += fmt::format("; needs {}", describe_bytes(bytes));
    text += '\n';
  }
  return text;
}

}  // namespace hoplop::hops
