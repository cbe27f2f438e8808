#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/cell/cell_op.hpp"
#include "runtime/cell/tally.hpp"
#include "runtime/value/value.hpp"

// A fused operator is a short program of precompiled SIMD primitives. It runs on one strip of rows at a time, so
// that its temporaries never leave the cache, and ends in sinks that store or reduce them.
namespace hoplop::strip {

// To sample a product, a lone sparse factor is made dense, which is affordable up to this inner dimension.
constexpr Index most_sampled_rank = 256;

// A product with at most this many terms to a cell needs no tiles of many rows.
constexpr Index most_shallow_terms = 2;

// Values are numbered: first the program's inputs, then its steps.
struct Step {
  enum class Is : std::uint8_t {
    Cell,          // `cell` of its operands.
    Outer,         // `cell` of a column and an input row.
    RowAggregate,  // `how` over each row.
    Product,       // The first operand times the second, which is an input and is used whole.
    Window,        // Indexing. The four bounds are inputs, as for "[]". Rows can be picked from inputs only.
    Bind,          // cbind.
  };

  Is is = Is::Cell;
  CellOp cell = CellOp::Copy;
  Aggregation how = Aggregation::Sum;
  bool transposed = false;  // For a product: the second operand stands for its transpose.
  std::vector<int> operands;

  // Whether operand `i` is read strip by strip, rather than whole.
  bool streams(std::size_t i) const { return i == 0 || is == Is::Cell || is == Is::Bind; }
};

struct Sink {
  enum class Is : std::uint8_t {
    Store,         // The source, which is a step, as a matrix.
    Aggregate,     // `how` over all its cells or over each column.
    CrossProduct,  // t(source) %*% other.
  };

  Is is = Is::Store;
  int source = 0;
  int other = 0;
  Aggregation how = Aggregation::Sum;
  Margin margin = Margin::All;
  bool symmetric = false;  // Set by the layout, for a cross product of which only half is computed.
};

// All steps and sinks work on the same number of rows. Sizes are not part of a program: it takes them from its inputs.
struct Program {
  int inputs = 0;
  std::vector<Step> steps;
  std::vector<Sink> sinks;
  // Whether cell steps are meant to meet sparse inputs. If not, one that turns up is not expanded to dense strips,
  // which could take far longer than the unfused operators.
  bool expects_sparse = false;

  int values() const { return inputs + static_cast<int>(steps.size()); }
  const Step& step(int value) const { return steps[value - inputs]; }
  int add(Step step) {
    steps.push_back(std::move(step));
    return values() - 1;
  }
};

// What a sink has gathered. Results for different rows of the same inputs can be combined: stored matrices are
// stacked, cross products added, and tallies merged.
struct Result {
  Matrix matrix;
  std::vector<Tally> tallies;
};

// One result for each sink. Stored results may take over the memory of inputs that have no other owner.
// Gives nothing, and leaves the inputs alone, if they do not suit the program, as when their shapes clash: the caller
// then runs the operators one by one, which also gives the right error.
// `targets` may give a write-through alias for each sink. A stored result that writes through has been put there.
std::optional<std::vector<Result>> run(const Program& program, std::span<Value> inputs,
                                       std::span<const Matrix> targets = {});

// Takes in the result for further rows, of a sink that does not store.
void merge(const Sink& sink, Result& total, const Result& more);

// The value that the script sees.
Value finish(const Sink& sink, Result result);

}  // namespace hoplop::strip
