#include "hops/ops/groups.hpp"

namespace hoplop::hops {

OpGroup frame_ops() { return {}; }

}  // namespace hoplop::hops
