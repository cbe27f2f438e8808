#pragma once

#include <span>

#include "runtime/cell/cell_op.hpp"
#include "runtime/matrix/panel.hpp"

namespace hoplop {

// Applies one formula to `rows` x `cols` cells of its operands, on the calling thread. `out` may be an operand.
using CellKernel = void (*)(const Panel* operands, Index rows, Index cols, double* out, Index out_step);

// Bit i of `repeated` says that operand i has one cell for each row instead of a run of them.
CellKernel cell_kernel(CellOp op, unsigned repeated);

// A formula of one operand on a run of cells in a Buffer.
void apply_cells(CellOp op, const double* x, Index count, double* out);

// Whether a kernel may treat all `cols`-wide rows of these operands as one long row.
inline bool forms_one_run(std::span<const Panel> operands, Index cols) {
  for (const Panel& x : operands) {
    const bool single_cell = x.row_step == 0 && x.col_step == 0;
    if (!single_cell && (x.row_step != cols || (x.col_step != 1 && cols != 1))) return false;
  }
  return true;
}

// The `repeated` bits of these operands, taken row by row or as one run.
inline unsigned repeated_operands(std::span<const Panel> operands, bool one_run) {
  unsigned bits = 0;
  for (std::size_t i = 0; i < operands.size(); ++i)
    if ((one_run ? operands[i].row_step : operands[i].col_step) == 0) bits |= 1U << i;
  return bits;
}

}  // namespace hoplop
