#pragma once

#include "interpreter/code/instruction.hpp"

namespace hoplop {

// What is certain about the variables at one point of a route, so that guards need not test it again.
class Knowledge {
 public:
  struct Fact {
    hops::Slot slot;
    Kind kind;
    // Only for a matrix that is known to be dense.
    Index rows = hops::unknown;
    Index cols = hops::unknown;

    bool operator==(const Fact&) const = default;
  };

  bool implies(const Fact& fact) const;
  bool implies(const Knowledge& other) const;
  // None if it is not known.
  Kind kind_of(hops::Slot slot) const;

  void learn(const Fact& fact);
  void forget(hops::Slot slot);
  // Takes in what an instruction does to the variables.
  void follow(const Instruction& instruction);

 private:
  std::vector<Fact> facts_;
};

}  // namespace hoplop
