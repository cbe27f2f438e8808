#pragma once

#include <string>

#include "hops/dag.hpp"

namespace hoplop::hops {

// "1000 x <=20"
std::string describe_shape(const Facts& facts);

// "matrix 1000 x 20, sparse, at most 150 non-zeros"
std::string describe(const Facts& facts);

// A literal as a script would write it, cut short if long.
std::string describe_literal(const Value& value);

// One line for each hop, with its facts and memory estimate, then the variables that are set.
std::string explain(const Dag& dag, const std::vector<std::string>& variable_names);

}  // namespace hoplop::hops
