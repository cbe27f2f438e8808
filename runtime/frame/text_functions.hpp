#pragma once

#include <string>
#include <string_view>

#include "runtime/frame/frame.hpp"

namespace hoplop::kernels {

// Applies a lambda in a small part of Java to each cell (margin 0), row (1) or column (2). A lambda of two
// parameters is applied to each pair of cells of the first column.
Frame map_frame(const Frame& frame, std::string_view lambda, Index margin);

// One row for each word of a column of text, or for each distinct word of a cell.
Frame tokenize(const Frame& frame, std::string_view spec, Index most_tokens);

// The distinct characters that two texts share, divided by those in either.
double jaccard_similarity(std::string_view a, std::string_view b);
// The edit distance in words, divided by the larger number of words.
double word_error_rate(std::string_view a, std::string_view b);
// Of an English word in lower case, by Porter's algorithm.
std::string porter_stem(std::string word);

}  // namespace hoplop::kernels
