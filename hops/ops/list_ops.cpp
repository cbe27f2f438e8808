#include "hops/ops/groups.hpp"

namespace hoplop::hops {

OpGroup list_ops() { return {}; }

}  // namespace hoplop::hops
