#include "hops/ops/groups.hpp"

namespace hoplop::hops {

OpGroup linear_algebra_ops() { return {}; }

}  // namespace hoplop::hops
