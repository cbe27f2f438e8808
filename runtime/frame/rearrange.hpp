#pragma once

#include <span>

#include "runtime/frame/frame.hpp"
#include "runtime/reorganize/indexing.hpp"

// Kernels that choose, replace or join parts of frames.
namespace hoplop::kernels {

Frame slice(const Frame& frame, Region region);
// Row i of the result is row `rows[i]`; likewise for columns.
Frame pick_rows(const Frame& frame, std::span<const Index> rows);
Frame pick_columns(const Frame& frame, std::span<const Index> columns);

// Converts the cells of `values` to the column's type, unless that was only inferred and is too narrow.
void assign(FrameColumn& column, Index first_row, const FrameColumn& values);

// These append in place where they can, so move the first frame in.
Frame bind_columns(Frame left, std::span<const Frame* const> right);
Frame bind_rows(Frame top, std::span<const Frame* const> below);

}  // namespace hoplop::kernels
