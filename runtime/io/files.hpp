#pragma once

#include <string>

#include "runtime/io/options.hpp"
#include "runtime/io/team.hpp"

// What read and write do: for one process, and for a team whose members each hold a band of rows.
namespace hoplop::io {

Value read(const std::string& path, const FileOptions& options);
void write(const Value& value, const std::string& path, const FileOptions& options);

// What is known about a data set without reading it.
struct Overview {
  FileOptions options;  // With those of the .mtd file.
  Index bytes = 0;      // As stored, so perhaps packed. 0 for a pipe, which only one process can read.
};
Overview look_at(const std::string& path, const FileOptions& options);
// The options of a matrix or a frame once its files have been opened and its format is settled. No cell is parsed,
// but with `counts` the rows and columns of a CSV file are counted.
FileOptions look_into(const std::string& path, const FileOptions& options, bool counts);

// Some consecutive rows of a matrix or a frame. The bands of a team follow each other in the order of the ranks,
// and any of them may be empty.
struct Band {
  Value value;
  Index first_row = 0;
  Index all_rows = 0;
};

// Every member calls these with the same path and options, and all succeed or all throw the same Error.
// Reading chooses the cuts, as suits the file. Every band of a frame has the names, types and notes.
Band read_band(const std::string& path, const FileOptions& options, Team& team);
// Writes a folder with a part for each member, or one file in the formats mm, hdf5 and npy. A band of a matrix that
// has rows must start at a multiple of `band_alignment`, and those of a frame must agree in their types.
void write_band(const Band& band, const std::string& path, const FileOptions& options, Team& team);
Index band_alignment(const FileOptions& options);

}  // namespace hoplop::io
