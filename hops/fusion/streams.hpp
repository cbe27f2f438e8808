#pragma once

#include "hops/fusion/roles.hpp"

namespace hoplop::hops {

// Which values of a DAG can flow strip by strip into their users, and which must exist whole.
class Streams {
 public:
  Streams(const Dag& dag, bool fuse);

  const Role& role(HopId id) const { return roles_[id]; }

  // Whether input `i` of `user` can be made in the same pass.
  bool flows(HopId user, std::size_t i) const;

  bool is_stored(HopId id) const { return stored_[id]; }
  void store(HopId id) { stored_[id] = true; }

  // Whether `later` may run as early as `earlier` without an error or a write overtaking a print or another write.
  bool may_run_with(HopId later, HopId earlier) const { return barriers_needed_[later] <= barriers_before_[earlier]; }

 private:
  void store_what_cannot_flow();
  void store_what_cannot_wait();
  void store_long_shared_chains();

  const Dag& dag_;
  std::vector<Role> roles_;
  std::vector<bool> stored_;
  std::vector<bool> sampled_;  // Whether all users of a hop want it only at the non-zeros of a sparse matrix.
  std::vector<int> barriers_before_;
  std::vector<int> barriers_needed_;
};

}  // namespace hoplop::hops
