#pragma once

#include "mpi_backend/blocked/layout.hpp"

// The one way in which rectangles of cells move between ranks.
namespace hoplop::mpi {

// A rectangle of a matrix for each rank.
using Regions = FunctionRef<Region(int rank)>;

// Gives each rank the rectangle that it wants. Those that are held must tile the matrix, row by row in the order of
// the ranks; `piece` is this rank's. Nothing travels if every rank holds what it wants.
Matrix move_cells(Matrix piece, Regions held, Regions wanted, bool sparse);

// As kernels::slice, but the region may be empty, and whole dense rows are always shared.
Matrix cut_out(const Matrix& x, Region region);

// As the kernels' binds, but a lone part is not copied.
Matrix bind(Axis axis, std::vector<Matrix> parts);

}  // namespace hoplop::mpi
