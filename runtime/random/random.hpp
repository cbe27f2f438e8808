#pragma once

#include <cstdint>

#include "runtime/matrix/matrix.hpp"

namespace hoplop {

enum class Density : std::uint8_t { Uniform, Normal, Poisson };

// Determines every cell of a random matrix. The cells are those that SystemDS gives for the same seed.
struct RandomSpec {
  Index rows = 1;
  Index cols = 1;
  double min = 0;  // These two are for Uniform.
  double max = 1;
  double sparsity = 1;
  Density density = Density::Uniform;
  double lambda = 1;  // The mean of Poisson.
  std::int64_t seed = 0;

  // Throws unless such a matrix can be made.
  void check() const;
  // The expected share of cells that are not zero.
  double nonzero_share() const;
};

// What scripts pass as the seed to get other numbers at every call.
constexpr std::int64_t no_seed = -1;

// An unpredictable seed.
std::int64_t fresh_seed();

namespace kernels {

// Some rows of the matrix, without making the others.
Matrix random_rows(const RandomSpec& spec, Extent rows);

// A column of `size` numbers from 1..range. The seed may be `no_seed`.
Matrix sample(Index range, Index size, bool replace, std::int64_t seed);

}  // namespace kernels
}  // namespace hoplop
