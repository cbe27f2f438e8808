#pragma once

#include "runtime/base/function_ref.hpp"
#include "runtime/value/args.hpp"

// When the result of a shortcut may stand for the expression as it was written, in CP and on the ranks.
namespace hoplop::hops {

// For the arguments of "unless not finite".
bool reordered_chain_holds(const Args& args, FunctionRef<Range(const Matrix&)> range_of);

// For "sum(x %*% y)", from the sum of its terms and that of their absolute values.
bool sum_of_terms_holds(double sum, double magnitude);

}  // namespace hoplop::hops
