#pragma once

#include <string_view>

#include "runtime/frame/frame.hpp"
#include "runtime/io/team.hpp"

// Feature encoding. transformencode is `learn_metadata` and then `encode`. The frame or matrix may be the band of
// rows from `first_row` on, and only learning needs the other bands.
namespace hoplop::kernels {

// Every member of the team calls this and gets the same metadata, however the rows are cut.
Frame learn_metadata(const Frame& frame, std::string_view spec, Team& team, Index first_row = 0);
// The same metadata from the folder of text files in which SystemML kept it.
Frame read_metadata_folder(const std::string& path, std::string_view spec);

// The result has fewer rows than the frame if the spec omits some.
Matrix encode(const Frame& frame, std::string_view spec, const Frame& meta, Index first_row = 0);
Frame decode(const Matrix& x, std::string_view spec, const Frame& meta);

// For each column of the frame its number, and the first and last column that it becomes, counted from 1.
Matrix column_map(std::string_view spec, const Frame& meta);
// A row with 1 for each encoded column that holds a code or a dummy.
Matrix categorical_mask(std::string_view spec, const Frame& meta);

}  // namespace hoplop::kernels
