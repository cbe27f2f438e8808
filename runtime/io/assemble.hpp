#pragma once

#include <span>
#include <vector>

#include "runtime/base/function_ref.hpp"
#include "runtime/matrix/matrix.hpp"

// How readers put a matrix together in its final format and place. Where that is sparse they read the file twice,
// to count and to fill, so that nothing as large as the result is held beside it.
namespace hoplop::io {

// From parts that follow each other and cover all rows. `read(i, cells)` writes every cell of part i, and may be
// called on several threads, and more than once.
Matrix assemble_rows(std::span<const Extent> parts, Index cols, FunctionRef<void(Index, double*)> read);

// For a second pass that does not find what the first did.
[[noreturn]] void fail_as_changed();

// Takes the cells of a sparse matrix in any order of rows: all are counted, then room is made, then all are put.
// Threads may work on different rows.
class CsrFiller {
 public:
  explicit CsrFiller(Index rows) : csr_{Buffer<Index>::zeros(rows + 1), {}, {}} {}

  void count(Index row, Index cells = 1) { csr_.starts[row + 1] += cells; }
  Index counted() const;
  void make_room();
  void put(Index row, Index col, double value) {
    const Index at = csr_.starts[row + 1]++;
    if (at >= csr_.values.size()) fail_as_changed();
    csr_.columns[at] = static_cast<Column>(col);
    csr_.values[at] = value;
  }
  // Of cells that were put twice the last wins, and zeros are dropped.
  Matrix finish(Index cols);

 private:
  Csr csr_;  // While filling, starts[r + 1] is where the next cell of row r goes.
  std::uint64_t checksum_ = 0;
};

}  // namespace hoplop::io
