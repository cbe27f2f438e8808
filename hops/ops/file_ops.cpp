#include "hops/ops/groups.hpp"

namespace hoplop::hops {

OpGroup file_ops() { return {}; }

}  // namespace hoplop::hops
