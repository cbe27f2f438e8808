#include "hops/ops/groups.hpp"

namespace hoplop::hops {

OpGroup index_ops() { return {}; }

}  // namespace hoplop::hops
