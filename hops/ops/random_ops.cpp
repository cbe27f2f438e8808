#include "hops/ops/groups.hpp"

namespace hoplop::hops {

OpGroup random_ops() { return {}; }

}  // namespace hoplop::hops
