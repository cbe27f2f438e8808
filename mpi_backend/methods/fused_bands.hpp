#pragma once

#include "lops/fused_operator.hpp"
#include "mpi_backend/blocked/blocked.hpp"

// One rank's share of a fused operator.
namespace hoplop::mpi {

// On inputs that are local by now. It never talks to the other ranks.
std::vector<strip::Result> results_for_bands(const lops::FusedOperator& fused, std::span<Value> bands, bool has_lines);

// Whether `x` is dense and cut nearly, but not quite, like these rows, as X[2:n, ] is against X[1:(n - 1), ].
bool is_shifted(const Matrix& x, const Layout& rows);

// Only the rows at the ends of each band travel, and the others are read where they lie. The distributed inputs must
// have the rows of the layout.
std::vector<strip::Result> results_for_shifted(const lops::FusedOperator& fused, const Layout& rows,
                                               std::span<const Value> inputs);

}  // namespace hoplop::mpi
