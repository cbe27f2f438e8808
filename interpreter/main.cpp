#include <cstdint>

#include "interpreter/cli/driver.hpp"

// Highway 1.0 calibrates a timer for its own benchmarks when it is loaded, which would be half of our start-up.
// This definition takes the place of that one.
namespace hwy::platform {
std::uint64_t TimerResolution() { return 1; }  // NOLINT(readability-identifier-naming)
}  // namespace hwy::platform

int main(int count, char** words) { return hoplop::run_command_line({words + 1, words + count}); }
