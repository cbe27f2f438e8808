#pragma once

#include "runtime/frame/frame.hpp"
#include "runtime/io/files.hpp"

// Frames as the ranks see them during a job: a remote one has a band of rows on each rank.
namespace hoplop::mpi {

// The distributed frame of which this is the rank's band.
Frame frame_from_bands(io::Band band);

const io::Band& band_of_frame(const Frame& remote);

}  // namespace hoplop::mpi
