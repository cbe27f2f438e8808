#pragma once

#include <vector>

#include "hops/dag.hpp"

namespace hoplop::lops {

// How much a plan assumes about the matrices that it reads. A block that keeps meeting new shapes assumes less.
enum class Assumes : std::uint8_t { Shapes, SizeClasses, Formats, KindsOnly };

// What must hold of the variables for a plan to be run again.
class Guards {
 public:
  struct KindGuard {
    hops::Slot slot;
    Kind kind;
  };
  struct Size {
    Index rows = 0, cols = 0;
    bool sparse = false, remote = false, exact = false;
    bool operator==(const Size&) const = default;
  };
  struct SizeGuard {
    hops::Slot slot;
    Assumes assumes;
    Size size;

    bool holds(const Value* frame) const;
    // Whether it asks for just a dense matrix of `size.rows` x `size.cols`.
    bool is_dense_shape() const { return size.exact && !size.sparse && !size.remote; }
  };

  Guards() = default;
  // For a DAG that was built from the variables `read` of `frame`.
  Guards(const hops::Dag& dag, std::span<const hops::Slot> read, const Value* frame, Assumes assumes);

  std::span<const KindGuard> kinds() const { return kinds_; }
  std::span<const SizeGuard> sizes() const { return sizes_; }

  bool hold(const Value* frame) const;
  // Whether only the matrices have changed.
  bool hold_but_for_matrices(const Value* frame) const;

 private:
  std::vector<KindGuard> kinds_;
  std::vector<SizeGuard> sizes_;
};

}  // namespace hoplop::lops
