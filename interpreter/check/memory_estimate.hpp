#pragma once

#include "hops/dag.hpp"
#include "interpreter/check/known.hpp"

namespace hoplop::check {

// The most memory that the script's data takes at once in one process.
class MemoryEstimate {
 public:
  // The variables of a function count while this lives.
  class Scope {
   public:
    Scope(MemoryEstimate& estimate, const Variables& variables) : estimate_(estimate) {
      estimate.frames_.push_back(&variables);
    }
    Scope(const Scope&) = delete;
    ~Scope() { estimate_.frames_.pop_back(); }

   private:
    MemoryEstimate& estimate_;
  };

  // Inside a parfor, each worker needs for itself what the body adds to the memory in use at its start.
  struct Workers {
    double count = 1;
    double shared_bytes = 0;
  };
  Workers workers;

  double bytes_in_use() const;

  // Plans the DAG as a run would, since fused operators store no temporaries. It starts from the innermost frame.
  // A variable past the end of that frame stands for a file that the DAG reads.
  // `call` is the place to name instead of an operator's, if it is known.
  void add_plan(hops::Dag dag, std::vector<hops::Slot> spent, bool is_in_loop, Location call);
  void add_unknown_size(Location where);

  // "Memory: about 171 MB, at fit.dml:4; ..."
  std::string describe() const;

 private:
  double bytes_freed_with(hops::Slot slot) const;
  void add_moment(double bytes, Location where);

  std::vector<const Variables*> frames_;
  double peak_ = 0;
  Location peak_place_ = Location::Unknown;
  Location first_unknown_ = Location::Unknown;
};

}  // namespace hoplop::check
