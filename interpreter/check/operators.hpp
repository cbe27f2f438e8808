#pragma once

#include "hops/ops/table.hpp"

namespace hoplop::check {

// The samples of all arguments, if each has one or was left out.
std::optional<std::vector<Value>> samples_of(hops::Inputs in);

// What follows for the result of an operator that touches no file, from its shape rule and from the values of its
// scalar arguments. Throws the kernel's own Error if the call cannot succeed.
hops::Facts foresee(const hops::Operator& op, hops::Inputs in);

}  // namespace hoplop::check
