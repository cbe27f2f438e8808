#include "hops/ops/groups.hpp"

namespace hoplop::hops {

OpGroup transform_ops() { return {}; }

}  // namespace hoplop::hops
