// The writers of csv, text, mm and libsvm.
#include <algorithm>

#include "runtime/frame/convert.hpp"
#include "runtime/io/ascii.hpp"
#include "runtime/io/csv_cursor.hpp"
#include "runtime/io/formats.hpp"
#include "runtime/io/nonzeros.hpp"

namespace hoplop::io {
namespace {

constexpr Index cells_per_piece = piece_bytes / 32;

// Calls `write_row(r, piece)` for every row, in pieces that hold about the same amount of work.
template <class WriteRow>
void write_rows(OutputFile& file, Index rows, FunctionRef<Index(Index)> cells_before, const WriteRow& write_row) {
  std::vector<Index> cuts = {0};
  while (cuts.back() < rows) {
    Index end = cuts.back() + 1;
    for (Index step = 1; end < rows && cells_before(end) - cells_before(cuts.back()) < cells_per_piece;
         step += step / 4 + 1)
      end = std::min(rows, end + step);
    cuts.push_back(end);
  }
  file.write_pieces(std::ssize(cuts) - 1, [&](Index i, OutputPiece& piece) {
    for (Index r = cuts[i]; r < cuts[i + 1]; ++r) write_row(r, piece);
  });
}

template <class WriteRow>
void write_full_rows(OutputFile& file, Index rows, Index cols, const WriteRow& write_row) {
  write_rows(
      file, rows, [&](Index r) { return r * (cols + 1); }, write_row);
}

template <class WriteRow>
void write_stored_rows(OutputFile& file, const Matrix& x, const WriteRow& write_row) {
  if (x.is_dense()) return write_full_rows(file, x.rows(), x.cols(), write_row);
  write_rows(
      file, x.rows(), [&](Index r) { return r + x.csr().starts[r]; }, write_row);
}

void add_position(OutputPiece& piece, Index row, Index col) {
  piece.add_integer(row);
  piece.add(' ');
  piece.add_integer(col);
  piece.add(' ');
}

void write_cells(const Matrix& x, Index first_row, OutputFile& file) {
  write_stored_rows(file, x, [&](Index r, OutputPiece& piece) {
    for_each_nonzero(x, r, [&](Index c, double value) {
      add_position(piece, first_row + r + 1, c + 1);
      piece.add_double(value);
      piece.add('\n');
    });
  });
}

bool needs_quotes(std::string_view text, std::string_view sep) {
  if (text.empty()) return false;
  // Part of a longer separator could join the real one.
  const auto is_special = [&](char c) { return c == '"' || is_line_end(c) || c == sep[0] || c == sep.back(); };
  return is_blank(text.front()) || is_blank(text.back()) || std::ranges::any_of(text, is_special) ||
         text.starts_with(byte_order_mark) || text.starts_with(replacements_marker) || text.starts_with("sep=");
}

void add_field(OutputPiece& piece, std::string_view text, std::string_view sep) {
  if (!needs_quotes(text, sep)) return piece.add(text);
  piece.add('"');
  for (const char c : text) {
    if (c == '"') piece.add('"');
    piece.add(c);
  }
  piece.add('"');
}

void write_line(const Sink& sink, std::string_view marker, Index cols, FunctionRef<std::string(Index)> field) {
  const std::string& sep = *sink.options.sep;
  OutputPiece line;
  line.add(marker);
  for (Index c = 0; c < cols; ++c) {
    if (c > 0 || !marker.empty()) line.add(sep);
    add_field(line, field(c), sep);
  }
  line.add(line.size() == 0 && cols == 1 ? "\"\"\n" : "\n");
  sink.file.write(line.bytes());
}

std::string replacement_text(const ColumnNotes& notes) {
  return notes.replacement.empty() ? "null" : notes.replacement;
}

void require_numbers_stay_apart(std::string_view sep, const Sink& sink) {
  if (sep.find_first_of("0123456789.-E") != std::string_view::npos)
    throw Error("cannot write {}: the separator {} could be part of a number", sink.file.shown_name(), in_quotes(sep));
}

void add_cell_text(OutputPiece& piece, std::string_view text, Index row, Index col, const Sink& sink) {
  if (is_blank(text.front()) || std::ranges::any_of(text, is_line_end))
    throw Error(R"(cannot write {}: the format "text" cannot hold {} in row {}, column {}: use csv or binary)",
                sink.file.shown_name(), in_quotes(text), row, col);
  add_position(piece, row, col);
  piece.add(text);
  piece.add('\n');
}

}  // namespace

void write_csv(const Matrix& x, const Sink& sink) {
  const std::string_view sep = *sink.options.sep;
  require_numbers_stay_apart(sep, sink);
  const Index cols = x.cols();
  if (*sink.options.header && sink.team.leads())
    write_line(sink, "", cols, [](Index c) { return fmt::format("C{}", c + 1); });
  const std::string zero = (sink.options.sparse == true ? "" : "0") + std::string(sep);
  std::string zeros;
  for (int i = 0; i < 64; ++i) zeros += zero;
  write_full_rows(sink.file, x.rows(), cols, [&](Index r, OutputPiece& piece) {
    Index done = 0;
    const auto add_zeros_before = [&](Index c) {
      for (; done < c; done = std::min(c, done + 64))
        piece.add(std::string_view(zeros).substr(0, (c - done) * zero.size()));
    };
    for_each_nonzero(x, r, [&](Index c, double value) {
      add_zeros_before(c);
      piece.add_double(value);
      piece.add(sep);
      ++done;
    });
    add_zeros_before(cols);
    if (cols > 0) piece.advance_to(piece.bytes().end() - sep.size());
    piece.add('\n');
  });
}

void write_csv(const Frame& frame, const Sink& sink) {
  const std::string_view sep = *sink.options.sep;
  const Index cols = frame.cols();
  if (*sink.options.header && sink.team.leads()) write_line(sink, "", cols, [&](Index c) { return frame.name(c); });
  if (frame.has_notes() && sink.team.leads()) {
    write_line(sink, replacements_marker, cols, [&](Index c) { return replacement_text(frame.columns[c].notes); });
    write_line(sink, distinct_counts_marker, cols,
               [&](Index c) { return std::to_string(frame.columns[c].notes.distinct); });
  }
  const std::vector<ColumnType>& types = *sink.options.schema;
  write_full_rows(sink.file, frame.rows(), cols, [&](Index r, OutputPiece& piece) {
    CellSpeller spell;
    for (Index c = 0; c < cols; ++c) {
      if (c > 0) piece.add(sep);
      add_field(piece, spell(types[c], frame.columns[c].cells[r]), sep);
    }
    piece.add('\n');
  });
}

void write_text(const Matrix& x, const Sink& sink) {
  if (sink.options.nnz == 0 && sink.team.leads()) sink.file.write("0 0 0\n");
  write_cells(x, sink.first_row, sink.file);
}

void write_text(const Frame& frame, const Sink& sink) {
  OutputPiece notes;
  for (Index c = 0; c < frame.cols() && sink.team.leads(); ++c) {
    const ColumnNotes& column = frame.columns[c].notes;
    if (column.is_blank()) continue;
    add_cell_text(notes, std::to_string(column.distinct), -1, c + 1, sink);
    add_cell_text(notes, replacement_text(column), -2, c + 1, sink);
  }
  sink.file.write(notes.bytes());
  const std::vector<ColumnType>& types = *sink.options.schema;
  write_full_rows(sink.file, frame.rows(), frame.cols(), [&](Index r, OutputPiece& piece) {
    CellSpeller spell;
    for (Index c = 0; c < frame.cols(); ++c) {
      const FrameCell& cell = frame.columns[c].cells[r];
      if (!holds_text(types[c]) && stored_number(types[c], cell) == 0) continue;
      const ColumnType type = holds_text(types[c]) ? frame.columns[c].type : types[c];
      if (const std::string_view text = spell(type, cell); !text.empty())
        add_cell_text(piece, text, sink.first_row + r + 1, c + 1, sink);
    }
  });
  if (sink.team.sum(sink.file.position()) == 0 && sink.team.leads()) sink.file.write("0 0 0\n");
}

void write_matrix_market(const Matrix& x, const Sink& sink) {
  const auto write_band_to = [&](OutputFile& file) {
    if (sink.team.leads())
      file.write(fmt::format("%%MatrixMarket matrix coordinate real general\n{} {} {}\n", *sink.options.rows, x.cols(),
                             *sink.options.nnz));
    write_cells(x, sink.first_row, file);
  };
  if (!sink.team.is_alone()) {
    OutputFile measure = sink.file.dry_run();
    write_band_to(measure);
    sink.file.seek(sink.team.sum_before(measure.position()));
  }
  write_band_to(sink.file);
}

void write_libsvm(const Matrix& x, const Sink& sink) {
  if (x.cols() == 0) throw Error("cannot write {}: libsvm needs a column of labels", sink.file.shown_name());
  const std::string sep = sink.options.sep.value_or(",");
  const std::string index_sep = sink.options.index_sep.value_or(":");
  require_numbers_stay_apart(sep + index_sep, sink);
  const Index label = x.cols() - 1;
  write_stored_rows(sink.file, x, [&](Index r, OutputPiece& piece) {
    piece.add_double(x.at(r, label));
    for_each_nonzero(x, r, [&](Index c, double value) {
      if (c == label) return;
      piece.add(sep);
      piece.add_integer(c + 1);
      piece.add(index_sep);
      piece.add_double(value);
    });
    piece.add('\n');
  });
}

}  // namespace hoplop::io
