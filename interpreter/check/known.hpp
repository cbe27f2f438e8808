#pragma once

#include <cstdint>
#include <map>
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

using Values = std::vector<Known>;

// The variables of one call. A long script has many slots, of which few are set at once, and only those cost time.
class Variables {
 public:
  Variables() = default;
  // The first slots get the arguments.
  Variables(std::size_t slots, Values arguments);

  Known& operator[](int slot) { return entries_[slot]; }
  const Known& operator[](int slot) const;
  void unset(int slot) { entries_.erase(slot); }

  std::size_t slots() const { return slots_; }
  // Among them are all that are set.
  const std::map<int, Known>& entries() const { return entries_; }

  // Keeps only what is true of both, and tells whether that changed anything.
  bool join(const Variables& other);

 private:
  std::size_t slots_ = 0;
  std::map<int, Known> entries_;
};

// The planner may rely on whatever a check knows, so this marks it as exact.
hops::Facts as_exact(hops::Facts facts);

// Whether this is a matrix or a frame whose size cannot be told.
bool lacks_size(const hops::Facts& facts);
// 0 if they cannot be told.
double bytes_of(const hops::Facts& facts);

// Keeps in `into` only what is true of both, and tells whether that changed it.
bool join(Values& into, const Values& other);

}  // namespace hoplop::check
