#include "hops/ops/groups.hpp"

namespace hoplop::hops {

OpGroup neural_ops() { return {}; }

}  // namespace hoplop::hops
