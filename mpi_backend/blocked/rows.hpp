#pragma once

#include <span>

#include "mpi_backend/blocked/blocked.hpp"

// The ways in which single rows move between ranks, to places that the data decides. All ranks call them together.
namespace hoplop::mpi {

// Sends each row of `band` to its rank, and gives those that arrive: by sender, and then in their old order.
Matrix shuffle_rows(Matrix band, FunctionRef<int(Index row)> rank_for);

// The rows of `x` at these positions, which differ from rank to rank.
Matrix take_rows(Matrix x, const Buffer<Index>& positions);

// A stable sample sort of the rows of all ranks. It gives this rank's share, of about an even length.
Matrix sort_across_ranks(Matrix band, std::span<const Index> by, bool decreasing);

}  // namespace hoplop::mpi
