#include "hops/ops/groups.hpp"

namespace hoplop::hops {

OpGroup reorganize_ops() { return {}; }

}  // namespace hoplop::hops
