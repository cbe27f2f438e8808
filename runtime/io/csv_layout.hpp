#pragma once

#include <string>
#include <vector>

#include "runtime/io/csv_dialect.hpp"
#include "runtime/io/formats.hpp"

namespace hoplop::io {

// Where the rows of a CSV data set lie, so that threads can parse each straight into its place.
struct CsvLayout {
  CsvDialect dialect;
  Index cols = 0;
  std::vector<std::string> names;  // Of a header.
  std::vector<ColumnNotes> notes;  // For each column, or none.

  Index all_rows = 0;
  Index first_row = 0;  // Of this member's band.
  Index rows = 0;
  std::vector<Piece> pieces;       // This member's, each of whole records.
  std::vector<Extent> piece_rows;  // Within the band.
};

CsvLayout find_layout(const Source& source);

}  // namespace hoplop::io
