#include "hops/ops/groups.hpp"

namespace hoplop::hops {

OpGroup signal_ops() { return {}; }

}  // namespace hoplop::hops
