#include "hops/ops/groups.hpp"

namespace hoplop::hops {

OpGroup distribution_ops() { return {}; }

}  // namespace hoplop::hops
