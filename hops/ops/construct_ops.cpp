#include "hops/ops/groups.hpp"

namespace hoplop::hops {

OpGroup construct_ops() { return {}; }

}  // namespace hoplop::hops
