#pragma once

#include <vector>

#include "runtime/checkpoint/codec.hpp"
#include "runtime/io/team.hpp"
#include "runtime/value/value.hpp"

// A large matrix or frame lies in files of its own, one for each process that wrote a band of it. They are cut into
// chunks with a checksum each, so that any number of processes can read their bands back.
namespace hoplop::checkpoint {

struct Chunk {
  Extent lines;  // Its rows or columns.
  Index part;    // The number of its file.
  Extent bytes;
  Checksum checksum;
};

struct Chunked {
  std::int64_t id = 0;  // Names its files.
  bool is_frame = false;
  bool is_sparse = false;
  bool by_columns = false;
  Index rows = 0;
  Index cols = 0;
  std::vector<Chunk> chunks;  // In order; one or more.

  Index length() const { return by_columns ? cols : rows; }
  Index bytes() const;
  std::string file_name(Index part) const;

  void encode(Encoder& to) const;
  static Chunked decode(Decoder& from);
  // As an operator's argument or result.
  std::string to_text() const;
  static Chunked from_text(std::string_view text);
};

// Each member passes its band of a value that has cells, and all get the description of the whole.
Chunked write_chunks(const Value& band, bool by_columns, const std::string& folder, std::int64_t id, Team& team);
// For one process alone.
Chunked write_chunks(const Value& whole, const std::string& folder, std::int64_t id);

// Some rows of the value, or some columns if it is stored so.
Value read_chunks(const Chunked& stored, Extent lines, const std::string& folder);

// Fails as damaged if a file is missing or too short.
void check_files(const Chunked& stored, const std::string& folder);

}  // namespace hoplop::checkpoint
