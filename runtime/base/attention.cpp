#include "runtime/base/attention.hpp"

#include <csignal>

namespace hoplop::attention {

Error interruption() { return wanted.signal == SIGTERM ? Error("stopped by SIGTERM") : Error("interrupted"); }

void throw_interruption() { throw interruption(); }

}  // namespace hoplop::attention
