#pragma once

#include "runtime/io/formats.hpp"

// What the formats that store every cell in one array share: npy and hdf5.
namespace hoplop::io {

// A vector gives one column. With more than two dimensions, the first gives the rows and the rest are flattened.
// Throws if the result is too large, or differs from a stated size.
std::pair<Index, Index> shape_as_matrix(const Source& source, std::span<const Index> dimensions);

// Reads this member's band. `read(rows, cells)` writes some whole rows; they start at a multiple of `step` where
// they can.
Band read_array(const Source& source, Index rows, Index cols, Index step, FunctionRef<void(Extent, double*)> read);

// Writes a band into its place in an array of little-endian doubles that starts at `offset`.
void write_array(const Matrix& x, const Sink& sink, Index offset);

}  // namespace hoplop::io
