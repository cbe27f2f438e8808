#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "hops/ops/table.hpp"
#include "interpreter/syntax/ast.hpp"

namespace hoplop {

// For each parameter, the position of its argument in the call, or `left_out`.
using Binding = std::vector<int>;
constexpr int left_out = -1;

// `labels` has the name of each argument, or nothing for a positional one. These throw an Error with no location.
// Positional arguments fill the parameters that are not named. Those that a `...` takes lengthen the binding.
Binding bind_arguments(const hops::Operator& op, std::string_view called_as, std::span<const std::string_view> labels);
// A positional argument belongs to the parameter at its own position.
Binding bind_arguments(const ast::Function& function, std::string_view called_as,
                       std::span<const std::string_view> labels);

// Throws if a call takes more results than the function gives.
void check_results(std::string_view function, std::size_t available, std::size_t wanted);

// What a call passes for a parameter that is left out: its default if that is a literal, or else an unset value,
// which the function replaces itself.
Value literal_default(const ast::Declaration& parameter);

}  // namespace hoplop
