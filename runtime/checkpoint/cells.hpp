#pragma once

#include "runtime/checkpoint/codec.hpp"
#include "runtime/frame/frame.hpp"

// Local matrices and frames as bytes, and back with every bit as it was.
namespace hoplop::checkpoint {

void encode_matrix(Encoder& to, const Matrix& x);
Matrix decode_matrix(Decoder& from);

void encode_frame(Encoder& to, const Frame& frame, Extent rows);
// The caller must make the frame keep `arena`, into which its long texts go.
Frame decode_frame(Decoder& from, TextArena& arena);

// The rows and columns of a matrix or a frame.
std::pair<Index, Index> decode_shape(Decoder& from);

}  // namespace hoplop::checkpoint
