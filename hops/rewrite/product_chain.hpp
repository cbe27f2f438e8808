#pragma once

#include "hops/rewrite/dag_builder.hpp"

namespace hoplop::hops {

// The chain of matrix products that ends in `last`, in the order that costs least given sizes and sparsity.
HopId in_cheapest_order(DagBuilder& builder, HopId last);

}  // namespace hoplop::hops
