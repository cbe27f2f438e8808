#include "hops/ops/groups.hpp"

namespace hoplop::hops {

OpGroup product_ops() { return {}; }

}  // namespace hoplop::hops
