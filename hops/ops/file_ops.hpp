#pragma once

#include "runtime/io/options.hpp"
#include "runtime/value/args.hpp"

namespace hoplop::hops {

// The options in the arguments of read(path, ...) and of write(x, path, ...).
io::FileOptions read_options(const Args& args);
io::FileOptions write_options(const Args& args);

}  // namespace hoplop::hops
