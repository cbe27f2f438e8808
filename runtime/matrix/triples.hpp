#pragma once

#include <span>
#include <vector>

#include "runtime/matrix/matrix.hpp"

namespace hoplop {

// A value for one cell. It must lie inside the matrix.
struct Triple {
  Index row;
  Index col;
  double value;
};

// What a cell holds if several triples name it. `Count` ignores the values.
enum class Repeats : std::uint8_t { Sum, LastWins, Count };

// Triples that are made on demand from `size` numbered items, each of which gives one or none.
struct TripleSource {
  static constexpr Index most_per_read = 256;

  Index size;
  // Writes the triples of some items, in order, and returns how many. It is called from several threads, and
  // perhaps twice for an item.
  FunctionRef<Index(Extent items, Triple* to)> read;
};

// Builds a matrix in its best format, in parallel. The result does not depend on the number of threads.
Matrix from_triples(Index rows, Index cols, const TripleSource& source, Repeats repeats);
// The same for triples that lie in memory, in parts that follow one another.
Matrix from_triples(Index rows, Index cols, std::span<const std::vector<Triple>> parts, Repeats repeats);

}  // namespace hoplop
