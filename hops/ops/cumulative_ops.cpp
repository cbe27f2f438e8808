#include "hops/ops/groups.hpp"

namespace hoplop::hops {

OpGroup cumulative_ops() { return {}; }

}  // namespace hoplop::hops
