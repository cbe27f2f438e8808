#pragma once

#include <array>

#include "runtime/cell/primitives.hpp"
#include "runtime/strip/shapes.hpp"

namespace hoplop::strip {

// Where the cells of one value are while a strip is worked on.
struct Place {
  enum class In : std::uint8_t {
    Matrix,   // `panel` covers all rows, and each strip is a part of it.
    Fixed,    // `panel` is the same for every strip.
    Scratch,  // At `offset` in the task's scratch memory, with the steps of `panel`.
    Sparse,   // Not laid out: the input is read in CSR form.
  };

  In in = In::Sparse;
  Panel panel;
  Index offset = 0;
};

// One primitive call for each strip. Its operands and its target are places.
struct Action {
  enum class Does : std::uint8_t { Cell, RowAggregate, Product, SparseProduct, Copy, Expand };

  Does does = Does::Cell;
  bool one_run = false;  // For a cell kernel: whether the strip's rows count as one.
  Aggregation how = Aggregation::Sum;
  std::uint8_t arity = 1;
  std::array<int, 3> operands{};
  int target = 0;
  CellKernel kernel = nullptr;
};

// A program fitted to its inputs: how the rows and columns are cut, where each value lies, and what to call.
struct Layout {
  Index rows = 0;
  Index cols = 0;        // Of the widest step.
  Index strip_rows = 0;  // The rows of one strip.
  Index band_cols = 0;   // Wide matrices are cut into bands of this many columns, if no step needs whole rows.
  Index task_rows = 0;
  Index scratch_cells = 0;

  std::vector<Place> places;  // First those of the program's values.
  std::vector<Action> actions;
  std::vector<Sink> sinks;      // The program's, naming places.
  std::vector<Result> results;  // With the stored matrices, which the actions fill.
  std::vector<Matrix> helpers;  // Keeps alive what the fixed places point to.

  bool is_banded() const { return band_cols < cols; }
};

// x * (y * w) stands for y * (x * w) then, which is right unless one of the two overflows or underflows.
inline bool mirrors_weighted_cells(const Sink& sink) { return sink.symmetric && sink.source != sink.other; }

// Nothing if an input is sparse where the program does not expect it, or a zero of one might not be skipped.
std::optional<Layout> lay_out(const Program& program, const Shapes& shapes, std::span<Value> inputs,
                              std::span<const Matrix> targets);

}  // namespace hoplop::strip
