#pragma once

#include "mpi_backend/methods/method.hpp"

namespace hoplop::mpi {

// The method for an operator whose first argument is a distributed frame. For most there is none, and the frame is
// brought to the driver. Plans know nothing of where a frame lies, so this is asked only when the operator runs.
Method method_on_frame(const hops::Operator& op, std::span<const Value> arguments);

// The method of "write chunks", for a matrix or a frame.
Value write_chunks(Call& call);

}  // namespace hoplop::mpi
