#include "hops/ops/groups.hpp"

namespace hoplop::hops {

OpGroup cell_ops() { return {}; }

}  // namespace hoplop::hops
