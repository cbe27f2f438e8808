#include "interpreter/link/binding.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "interpreter/link/suggest.hpp"
#include "interpreter/link/systemds_names.hpp"

namespace hoplop {
namespace {

// `Parameter` has a `name`, and a `fallback` unless it is required.
template <class Parameter>
Binding bind(const std::vector<Parameter>& parameters, bool variadic, std::string_view function,
             std::span<const std::string_view> labels) {
  Binding binding(parameters.size(), left_out);
  for (int i = 0; i < std::ssize(labels); ++i) {
    if (labels[i].empty()) continue;
    const auto found = std::ranges::find(parameters, labels[i], &Parameter::name);
    if (found == parameters.end()) {
      std::vector<std::string_view> names;
      for (const Parameter& parameter : parameters) names.push_back(parameter.name);
      std::string help = suggest(labels[i], names);
      if (help.empty() && !names.empty()) help = fmt::format("; it has {}", fmt::join(names, ", "));
      throw Error("{} has no parameter '{}'{}", function, labels[i], help);
    }
    if (std::exchange(binding[found - parameters.begin()], i) != left_out)
      throw Error("the argument '{}' of {} is given twice", labels[i], function);
  }
  std::size_t free = 0;
  for (int i = 0; i < std::ssize(labels); ++i) {
    if (!labels[i].empty()) continue;
    while (free < binding.size() && binding[free] != left_out) ++free;
    if (free == binding.size() && !variadic)
      throw Error("{} takes at most {} argument{}, but the call gives {}", function, parameters.size(),
                  parameters.size() == 1 ? "" : "s", labels.size());
    if (free == binding.size()) binding.emplace_back();
    binding[free] = i;
  }
  for (std::size_t i = 0; i < parameters.size(); ++i)
    if (binding[i] == left_out && !parameters[i].fallback)
      throw Error("{} needs the argument '{}'", function, parameters[i].name);
  return binding;
}

}  // namespace

Binding bind_arguments(const hops::Operator& op, std::string_view called_as, std::span<const std::string_view> labels) {
  const hops::Signature& signature = op.signature();
  const auto is_unknown = [&](std::string_view label) { return !label.empty() && !signature.position_of(label); };
  if (std::ranges::any_of(labels, is_unknown) && !systemds_checks_argument_names(op.name()))
    return bind(signature.parameters, signature.variadic, called_as, std::vector<std::string_view>(labels.size()));
  return bind(signature.parameters, signature.variadic, called_as, labels);
}

Binding bind_arguments(const ast::Function& function, std::string_view called_as,
                       std::span<const std::string_view> labels) {
  std::vector<std::string_view> names(labels.begin(), labels.end());
  for (std::size_t i = 0; i < std::min(names.size(), function.parameters.size()); ++i)
    if (names[i].empty()) names[i] = function.parameters[i].name;
  return bind(function.parameters, false, called_as, names);
}

void check_results(std::string_view function, std::size_t available, std::size_t wanted) {
  if (wanted <= available) return;
  if (available == 0) throw Error("{} gives no value", function);
  throw Error("{} gives {} result{}, but {} are taken", function, available, available == 1 ? "" : "s", wanted);
}

Value literal_default(const ast::Declaration& parameter) { return parameter.fallback->literal; }

}  // namespace hoplop
