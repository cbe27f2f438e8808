#pragma once

#include <cstdint>
#include <vector>

#include "hops/facts.hpp"

namespace hoplop::check {

// What is true of a variable on every path that leads to a place in the script.
struct Known {
  hops::Facts facts = {.type = hops::Facts::Type::None};
  bool may_be_unset = false;
  double bytes = 0;          // As far as they are known.
  std::int64_t storage = 0;  // Variables with the same number share their cells.

  // A new value, with cells of its own.
  static Known of(hops::Facts facts);
  static Known of(const Value& value) { return of(hops::Facts::of(value)); }
  static Known anything() { return of(hops::Facts{}); }

  bool is_unset() const { return facts.is_none(); }
  void forget_sample();
};

using Variables = std::vector<Known>;  // By slot.

// The planner may rely on whatever a check knows, so this marks it as exact.
hops::Facts as_exact(hops::Facts facts);

// Whether this is a matrix or a frame whose size cannot be told.
bool lacks_size(const hops::Facts& facts);
// 0 if they cannot be told.
double bytes_of(const hops::Facts& facts);

// Keeps in `into` only what is true of both, and tells whether that changed it.
bool join(Variables& into, const Variables& other);

}  // namespace hoplop::check
