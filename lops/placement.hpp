#pragma once

#include <map>

#include "lops/lowering.hpp"

namespace hoplop::lops {

// Chooses CP or MPI for the LOPs of one plan, and packs those for MPI into jobs.
class Placement {
 public:
  // Takes the plan's lists in the order in which they run. Without a cluster it changes nothing.
  LopList operator()(LopList list);

 private:
  void place(Lop& lop);

  std::map<Operand::Place, bool> is_remote_;  // For the places that have been written.
};

}  // namespace hoplop::lops
