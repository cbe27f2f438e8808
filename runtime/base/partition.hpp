#pragma once

#include "runtime/base/buffer.hpp"
#include "runtime/base/parallel.hpp"

namespace hoplop {

// The bookkeeping of a stable, parallel counting sort of items into buckets.
class Partition {
 public:
  // Gets some items and a number for each bucket, and raises that number by one for each of its items.
  using Pass = FunctionRef<void(Extent items, Index* by_bucket)>;

  // In the first pass the numbers are counts.
  Partition(Index items, Index buckets, Pass count);
  // In the second they are the places to which the items go. It may run only once.
  void scatter(Pass place) { run(place); }

  Index buckets() const { return starts_.size() - 1; }
  Index size() const { return starts_[buckets()]; }
  Extent bucket(Index b) const { return {starts_[b], starts_[b + 1]}; }
  const Buffer<Index>& starts() const { return starts_; }

  // Calls `body(b, bucket(b))` for each bucket, in parallel if there are enough items.
  void for_each_bucket(FunctionRef<void(Index, Extent)> body) const;

 private:
  void run(Pass pass);

  Index items_;
  Index chunks_;
  Index stride_;
  Buffer<Index> numbers_;  // A row for each chunk of items.
  Buffer<Index> starts_;
};

}  // namespace hoplop
