#pragma once

#include <span>

#include "runtime/frame/frame.hpp"

// Frames from other values, and back. Where a kernel takes `first_row`, its frame may be a band that starts there.
namespace hoplop::kernels {

// Each column gets the first type that holds all its values.
Frame frame_from_matrix(const Matrix& x);
Matrix frame_to_matrix(const Frame& frame, Index first_row = 0);

// `data` has one scalar for all cells, one for each column, or one for each cell, row by row.
Frame make_frame(std::span<const Value> data, Index rows, std::span<const ColumnType> types);
// One row of type STRING.
Frame text_row(std::span<const std::string> texts);

// The same values in another type, as an assignment converts them.
FrameColumn converted(const FrameColumn& column, ColumnType type);
// Gives a column of type FP64 the first type from `least` on that holds all its values.
void infer_type(FrameColumn& column, ColumnType least);

}  // namespace hoplop::kernels
