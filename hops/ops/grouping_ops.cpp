#include "hops/ops/groups.hpp"

namespace hoplop::hops {

OpGroup grouping_ops() { return {}; }

}  // namespace hoplop::hops
