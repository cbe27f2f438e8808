#pragma once

#include "runtime/value/value.hpp"

namespace hoplop {

// Converts a scalar as as.integer, as.double, as.logical and toString do. Throws for a string that is no number.
Value cast_scalar(const Value& scalar, Kind to);

}  // namespace hoplop
