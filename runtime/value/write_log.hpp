#pragma once

#include <array>
#include <vector>

#include "runtime/value/value.hpp"

namespace hoplop {

// Stands in for a matrix, frame or list in a parfor worker that cannot write to it in place, and keeps the worker's
// `R[...] = v` for its owner to carry out in the order of the iterations.
struct WriteLog final : Object {
  static constexpr Kind kind = Kind::Internal;

  Kind original_kind = Kind::None;
  Index rows = 0;
  Index cols = 0;
  // Only set if the loop reads it, since holding it makes the owner's first write a copy.
  Value original;
  std::vector<std::array<Value, 5>> writes;  // The value, and the four bounds of "[]=".
};

}  // namespace hoplop
