#include "hops/ops/groups.hpp"

namespace hoplop::hops {

OpGroup text_ops() { return {}; }

}  // namespace hoplop::hops
