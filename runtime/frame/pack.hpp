#pragma once

#include <string>
#include <string_view>

#include "runtime/frame/frame.hpp"

namespace hoplop {

// A frame as bytes for another process of the same program, and back. The bytes are trusted, so they are no file
// format: the format "binary" is.
std::string pack_frame(const Frame& frame);
Frame unpack_frame(std::string_view bytes);

}  // namespace hoplop
