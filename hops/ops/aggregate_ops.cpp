#include "hops/ops/groups.hpp"

namespace hoplop::hops {

OpGroup aggregate_ops() { return {}; }

}  // namespace hoplop::hops
