#include "hops/ops/groups.hpp"

namespace hoplop::hops {

OpGroup scalar_ops() { return {}; }

}  // namespace hoplop::hops
