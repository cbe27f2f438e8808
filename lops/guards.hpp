#pragma once

#include <vector>

#include "hops/dag.hpp"

namespace hoplop::lops {

// How much a plan assumes about the matrices that it reads. A block that keeps meeting new shapes assumes less.
enum class Assumes : std::uint8_t { Shapes, SizeClasses, Formats, KindsOnly };

// What must hold of the variables for a plan to be run again.
class Guards {
 public:
  Guards() = default;
  // For a DAG that was built from the variables `read` of `frame`.
  Guards(const hops::Dag& dag, std::span<const hops::Slot> read, const Value* frame, Assumes assumes);

  bool hold(const Value* frame) const {
    for (const KindGuard& guard : kinds_)
      if (frame[guard.slot].kind() != guard.kind) return false;
    return sizes_.empty() || sizes_hold(frame, true);
  }

  // Whether only the matrices have changed.
  bool hold_but_for_matrices(const Value* frame) const;

 private:
  struct KindGuard {
    hops::Slot slot;
    Kind kind;
  };
  struct Size {
    Index rows = 0, cols = 0;
    bool sparse = false, remote = false;
    bool operator==(const Size&) const = default;
  };
  struct SizeGuard {
    hops::Slot slot;
    Size size;
  };

  Size size_of(const Value& value) const;
  bool sizes_hold(const Value* frame, bool of_matrices_too) const;

  Assumes assumes_ = Assumes::KindsOnly;
  std::vector<KindGuard> kinds_;
  std::vector<SizeGuard> sizes_;
};

}  // namespace hoplop::lops
