#pragma once

#include <string>

#include "runtime/base/function_ref.hpp"
#include "runtime/value/value.hpp"

namespace hoplop {

// Gives the first rows and columns of a matrix or a frame.
using TakeCorner = FunctionRef<Value(const Value& whole, Index rows, Index cols)>;

// Lines that show a value at the prompt. A table is cut to a few rows, and to the columns that fit the terminal.
std::string display(const Value& value, TakeCorner take_corner);

// A part of a line: a scalar itself, or the kind and size of anything else.
std::string summary(const Value& value);

// The line "... 3 more rows"; empty for none.
std::string omitted(Index count, std::string_view one, std::string_view several);

std::size_t terminal_width();

}  // namespace hoplop
