#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "hops/facts.hpp"

namespace hoplop::hops {

struct Parameter {
  std::string_view name;
  std::optional<Value> fallback;  // Absent if the parameter is required.
};

// OpDef::signature, parsed.
struct Signature {
  std::vector<Parameter> parameters;
  bool variadic = false;
  Facts::Type result = Facts::Type::Unknown;
  std::vector<std::string_view> outputs;  // The names of several results; empty for one or none.

  static Signature parse(std::string_view text);

  // Appends the defaults of the parameters that the arguments do not reach.
  template <class Argument>
  void add_defaults(std::vector<Argument>& arguments) const {
    while (arguments.size() < parameters.size()) arguments.emplace_back(parameters[arguments.size()].fallback.value());
  }

  std::optional<std::size_t> position_of(std::string_view parameter) const;
};

}  // namespace hoplop::hops
