#pragma once

#include "hops/dag.hpp"
#include "lops/lop.hpp"

namespace hoplop::lops {

// LOPs in the order in which they run, with the registers that they need.
struct LopList {
  std::vector<Lop> lops;
  std::vector<Value> constants;
  std::int32_t temporaries = 0;
};

// Turns a DAG into LOPs, fused if `fuse`. Its writes go to `target`. The variables in `spent` are not needed
// afterwards, so their last readers take them.
LopList lower(const hops::Dag& dag, Operand::In target, std::span<const hops::Slot> spent, bool fuse,
              std::vector<Value> first_constants = {});

}  // namespace hoplop::lops
