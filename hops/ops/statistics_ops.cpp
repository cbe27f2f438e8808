#include "hops/ops/groups.hpp"

namespace hoplop::hops {

OpGroup statistics_ops() { return {}; }

}  // namespace hoplop::hops
