#pragma once

#include "hops/block.hpp"
#include "interpreter/check/findings.hpp"

namespace hoplop::check {

// A call of stop or a failed assert, which is no fault in code that may never run.
struct Stopped : Error {
  explicit Stopped(const Error& error) : Error(error) {}
};

// Follows the statements of a block. Throws the located Error that a run would meet in them.
void check_block(const hops::Block& block, Variables& variables, Findings& findings);

}  // namespace hoplop::check
