#include "lops/cluster.hpp"

#include <algorithm>

#include "runtime/base/parallel.hpp"
#include "runtime/frame/frame.hpp"

namespace hoplop::lops {

bool ranks_are_available() { return cluster && !inside_parallel_work(); }

bool is_remote(const Value& value) { return value.is_matrix() && value.matrix().is_remote(); }

bool takes_handles(const hops::Operator& op, bool on_list) {
  const std::string_view name = op.name();
  return op.def().takes_handles || (on_list && (name == "[]=" || name == "cbind" || name == "rbind"));
}

std::vector<Value> run_here(const Lop& lop, std::span<Value> inputs) {
  const bool asks_size = lop.name() == "nrow" || lop.name() == "ncol" || lop.name() == "length";
  if (!asks_size) std::ranges::for_each(inputs, make_frame_local);
  if (std::ranges::any_of(inputs, is_remote)) {
    const bool formats = lop.name() == "print" && inputs.size() > 1;
    if (lop.fused || formats || !takes_handles(*lop.op, inputs[0].kind() == Kind::List))
      for (Value& input : inputs)
        if (is_remote(input)) input = input.matrix().local();
  }
  if (ranks_are_available()) {
    Index cells = 0;
    for (const Value& input : inputs)
      cells += input.is_matrix() && !is_remote(input) ? input.matrix().stored_cells() : 0;
    cluster->expect_local_work(cells);
  }
  if (lop.fused) return lop.fused->run(inputs);
  std::vector<Value> outputs;
  outputs.push_back(lop.op->call(inputs));
  return outputs;
}

}  // namespace hoplop::lops
