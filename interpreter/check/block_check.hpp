#pragma once

#include "hops/block.hpp"
#include "interpreter/check/findings.hpp"

namespace hoplop::check {

// A stop, a failed assert or a bad index. In code that may never run it is no fault: the condition usually guards it.
struct GuardedFault : Error {
  explicit GuardedFault(const Error& error) : Error(error) {}
};

// Follows the statements of a block. Throws the located Error that a run would meet in them.
void check_block(const hops::Block& block, Variables& variables, Findings& findings);

}  // namespace hoplop::check
