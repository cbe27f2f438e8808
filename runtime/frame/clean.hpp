#pragma once

#include <vector>

#include "runtime/cell/cell_op.hpp"
#include "runtime/frame/frame.hpp"

// Kernels that look at the content of a frame's cells.
namespace hoplop::kernels {

Frame compare(CellOp comparison, const Frame& left, const Frame& right);

Frame replace(Frame frame, const Value& pattern, const Value& replacement);

// The ascending positions of those with a cell other than null, 0, FALSE or the text "0".
std::vector<Index> occupied_rows(const Frame& frame);
std::vector<Index> occupied_columns(const Frame& frame);

// These make the invalid cells missing. The second argument is one row with an entry for each column.
Frame drop_invalid_length(Frame frame, const Matrix& limits);
Frame drop_invalid_type(Frame frame, const Frame& schema);
// Swaps each such cell with the first of its row for which both are then valid. Only columns of STRING take part.
Frame swap_misplaced(Frame frame, const Frame& schema);

// One row of type names, and the frame converted to such types.
Frame detect_schema(const Frame& frame);
Frame apply_schema(Frame frame, const Frame& schema);

}  // namespace hoplop::kernels
