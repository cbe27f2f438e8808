#pragma once

#include <array>
#include <optional>

#include "runtime/base/memory.hpp"
#include "runtime/random/poisson.hpp"
#include "runtime/random/random.hpp"

namespace hoplop {

// Streams work on this many numbers at a time.
constexpr Index random_batch = 512;
using RandomBatch = std::array<double, random_batch + Allocation::slack / sizeof(double)>;

// The values of the chosen cells of one block of a random matrix, in order.
class ValueStream {
 public:
  ValueStream(const RandomSpec& spec, std::int64_t block_seed);

  // Made from the stream's first number, which never becomes a cell.
  std::int64_t position_seed() const;

  void fill(double* out, Index count);
  void skip(Index count);
  bool skips_quickly() const { return !poisson_; }

 private:
  void fill_normal(double* out, Index count);

  const RandomSpec& spec_;
  Lcg source_;
  std::optional<PoissonStream> poisson_;
  std::optional<double> spare_normal_;
  double first_ = 0;
};

// The chosen cells of one block, numbered row by row from 0.
class PositionStream {
 public:
  PositionStream(Index rows, Index cols, double sparsity, std::int64_t seed);

  // Whether every chosen cell before `position` has been given.
  bool has_passed(Index position) const { return passed_ >= position; }
  // Writes up to `random_batch` more positions, perhaps none, and says how many.
  Index next(std::uint32_t* out) { return skipping_ ? next_by_skipping(out) : next_by_testing(out); }

 private:
  Index next_by_skipping(std::uint32_t* out);
  Index next_by_testing(std::uint32_t* out);

  Lcg source_;
  Index cells_;
  double sparsity_;
  bool skipping_;
  Index passed_ = 0;
};

}  // namespace hoplop
