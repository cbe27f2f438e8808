#pragma once

#include "hops/facts.hpp"
#include "mpi_backend/blocked/rectangles.hpp"

// Matrices as the ranks see them during a job. A remote one is distributed, with a band on each rank; any other is
// replicated, with the same cells on each. These functions take both, and all ranks must call them together.
// Moving a matrix in lets its band be overwritten or freed early.
namespace hoplop::mpi {

// The distributed matrix of which this is the rank's band. One with at most one cell is replicated.
Matrix from_bands(Matrix band, Layout layout);
// The same where only each rank knows the length of its band.
Matrix stack(Matrix band, Axis axis);
// The driver's matrix, distributed. The other ranks pass anything as `x`.
Matrix scatter(const Matrix& x, Index rows, Index cols, bool sparse);

// A replicated matrix has the layout that a new one would get.
Layout layout_of(const Matrix& x);
// That layout if it has this axis, and else an even one.
Layout layout_along(Axis axis, const Matrix& x);
// The one to which the others should move when they must line up: the largest of those that are distributed.
const Matrix& anchor_of(std::span<const Matrix* const> matrices);

// Facts on which all ranks agree, even if they hold a replicated matrix in different formats.
hops::Facts facts_of(const Value& value);
inline double bytes_in(const Matrix& x) { return facts_of(x).bytes(); }

// This rank's rectangle of `x`.
Matrix part_of(Matrix x, Regions wanted);
// Its band under any layout.
Matrix band_of(Matrix x, const Layout& layout);
// The same, but a vector that is repeated along the layout's axis comes whole.
Matrix operand_for(Matrix x, const Layout& layout);
// All of it. Throws if that is beyond both the memory budget and the scratch space.
Matrix whole(const Matrix& x);
// The bands of all ranks, one below the other.
Matrix gather_rows(Matrix band);

// For a result whose size followed from its arguments or its data: replicated if small, and evened out if lopsided.
Matrix tidy(Matrix x);
// For a new sparse matrix: cut so that the ranks have equal work, counting non-zeros and rows.
Matrix balance(Matrix x);

// The sum of the ranks' matrices, which have one shape: replicated if small, and else distributed.
Matrix sum_of_parts(Matrix part);

Range range_of(const Matrix& x);

void check_fits_in_one_process(const hops::Facts& x);

}  // namespace hoplop::mpi
