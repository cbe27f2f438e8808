#pragma once

#include <string>
#include <vector>

#include "runtime/io/files.hpp"
#include "runtime/io/input_file.hpp"
#include "runtime/io/output_file.hpp"

// The reader and the writer of each format.
namespace hoplop::io {

// An opened data set.
struct Source {
  [[noreturn]] void fail(std::string_view message) const { throw Error("{}: {}", path, message); }
  // Throws unless what the call or the .mtd file states agrees.
  void check_rows(Index found) const;
  void check_cols(Index found) const;
  // The size that the call or the .mtd file must state.
  std::pair<Index, Index> stated_shape() const;
  // Of a frame: the schema, or else STRING.
  std::vector<ColumnType> column_types(Index cols) const;
  const InputFile& only_file() const;

  std::string path;
  FileOptions options;  // With the format and the data type.
  bool format_was_stated = false;
  std::vector<InputFile> files;
  Team& team;
};

// Where one band goes.
struct Sink {
  const FileOptions& options;  // As in the .mtd file, so with the size of the whole.
  Index first_row;
  OutputFile& file;
  Team& team;
};

Band read_csv_matrix(const Source& source);
Band read_csv_frame(const Source& source);
Band read_text_matrix(const Source& source);
Band read_text_frame(const Source& source);
Band read_matrix_market(const Source& source);
Band read_libsvm(const Source& source);
Band read_binary_matrix(const Source& source);
Band read_binary_frame(const Source& source);
Band read_hdf5(const Source& source);
Band read_npy(const Source& source);

void write_csv(const Matrix& x, const Sink& sink);
void write_csv(const Frame& frame, const Sink& sink);
void write_text(const Matrix& x, const Sink& sink);
void write_text(const Frame& frame, const Sink& sink);
void write_matrix_market(const Matrix& x, const Sink& sink);
void write_libsvm(const Matrix& x, const Sink& sink);
void write_binary(const Matrix& x, const Sink& sink);
void write_binary(const Frame& frame, const Sink& sink);
void write_hdf5(const Matrix& x, const Sink& sink);
void write_npy(const Matrix& x, const Sink& sink);

}  // namespace hoplop::io
