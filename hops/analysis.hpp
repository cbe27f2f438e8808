#pragma once

#include "hops/ops/table.hpp"

// What can be told about one call from the facts of its arguments.
namespace hoplop::hops {

// The planner takes the sizes of matrices from lists up to this long.
constexpr std::size_t most_peeked_entries = 16;

bool is_pure(const Operator& op, Inputs in);

// The operator's shape rule, with `exact` filled in, and the sample of a scalar if it is cheap to compute.
Facts facts_of_call(const Operator& op, Inputs in, bool pure);

// False only if the call succeeds on every run of the plan, memory permitting.
bool may_fail(const Operator& op, Inputs in, const Facts& result);

}  // namespace hoplop::hops
