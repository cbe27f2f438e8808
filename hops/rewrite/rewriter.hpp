#pragma once

#include "hops/dag.hpp"

namespace hoplop::hops {

// Folds constants, merges common subexpressions, applies the rules of rules.cpp, orders chains of products and
// drops dead code. No rewrite changes a result beyond rounding, or hides an error.
Dag rewrite(Dag dag);

}  // namespace hoplop::hops
