#pragma once

#include "runtime/random/random.hpp"
#include "runtime/value/args.hpp"

namespace hoplop::hops {

// The checked meaning of the arguments of `rand`. A call without a seed gets a fresh one.
RandomSpec random_spec(const Args& args);

}  // namespace hoplop::hops
