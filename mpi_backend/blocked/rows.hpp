#pragma once

#include <span>

#include "mpi_backend/blocked/blocked.hpp"

// The ways in which single rows move between ranks, to places that the data decides. All ranks call them together.
namespace hoplop::mpi {

// Sends each row of the bands, which are equally tall, to its rank, and puts those that arrive in their place: dense,
// by sender, and then in their old order.
void shuffle_rows(std::span<Matrix> bands, FunctionRef<int(Index row)> rank_for);

// The rows of `x` at these positions, which differ from rank to rank.
Matrix take_rows(Matrix x, const Buffer<Index>& positions);

// A stable sample sort of the rows of all ranks. It gives this rank's share, of about an even length.
Matrix sort_across_ranks(Matrix band, std::span<const Index> by, bool decreasing);

}  // namespace hoplop::mpi
