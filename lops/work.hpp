#pragma once

#include <vector>

#include "lops/lop.hpp"

namespace hoplop::lops {

// The least that an operator must do, worked out from the shapes of its operands.
struct Work {
  double bytes = 0;  // Each input read once, and each output written once.
  double flops = 0;  // A multiply-add counts twice, and any other formula once.

  Work& operator+=(const Work& more) {
    bytes += more.bytes;
    flops += more.flops;
    return *this;
  }
};

// The facts of each value of a fused operator: its inputs, then its members.
std::vector<hops::Facts> facts_inside(const FusedOperator& fused, hops::Inputs inputs);

// An estimate of each member's part in the time of a fused LOP. The parts add up to 1.
std::vector<double> parts_of_members(const Lop& lop);

// Looks at a LOP's inputs before it runs, since it may take them away, and at its outputs afterwards.
class WorkMeter {
 public:
  using Values = FunctionRef<const Value&(std::size_t)>;

  WorkMeter(const Lop& lop, Values input);
  Work finish(Values output) const;

 private:
  bool is_view(const Value& output) const;
  double bytes_read(std::span<const hops::Facts> values) const;

  const Lop& lop_;
  std::vector<hops::Facts> inputs_;
  std::span<const double> first_cells_;  // Of the first input, if dense. Only their address is used.
};

}  // namespace hoplop::lops
