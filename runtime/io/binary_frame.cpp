#include <algorithm>

#include "runtime/frame/convert.hpp"
#include "runtime/io/in_order.hpp"
#include "runtime/io/sequence_file.hpp"
#include "runtime/io/unicode.hpp"

namespace hoplop::io {
namespace {

constexpr Index rows_per_record = 1000;

enum class ArrayTag : std::uint8_t {
  Strings,
  Booleans,
  BitSet,
  Int32,
  Int64,
  Fp32,
  Fp64,
  Characters,
  Ragged,
  Optional,
  Dictionary,
  Hash64,
  Hash32
};

struct StoredType {
  ColumnType type;
  std::int8_t code;
  ArrayTag tag;
};

// In the order of ColumnType.
constexpr StoredType stored_types[] = {
    {ColumnType::Boolean, 7, ArrayTag::Booleans}, {ColumnType::Int32, 5, ArrayTag::Int32},
    {ColumnType::Int64, 6, ArrayTag::Int64},      {ColumnType::Fp32, 3, ArrayTag::Fp32},
    {ColumnType::Fp64, 4, ArrayTag::Fp64},        {ColumnType::Character, 12, ArrayTag::Characters},
    {ColumnType::Hash32, 11, ArrayTag::Hash32},   {ColumnType::Hash64, 10, ArrayTag::Hash64},
    {ColumnType::String, 8, ArrayTag::Strings}};

// Java's modified UTF-8 differs only for U+0000 and above U+FFFF. The view lasts until `in` or `scratch` is used.
std::string_view read_utf(ByteReader& in, std::string& scratch) {
  const Index size = in.big_endian<std::uint16_t>();
  const std::string_view bytes(in.take(size), size);
  if (valid_utf8_prefix(bytes) == bytes.size()) return bytes;
  std::u16string units;
  for (std::size_t at = 0; at < bytes.size();) {
    const auto lead = static_cast<unsigned char>(bytes[at++]);
    const int length = std::countl_one(lead);
    unsigned unit = lead & (0x7f >> length);
    for (int i = 1; i < length; ++i, ++at)
      unit = at < bytes.size() && (bytes[at] & 0xc0) == 0x80 ? unit << 6 | (bytes[at] & 0x3f) : ~0U;
    if (length == 1 || length > 3 || unit > 0xffff) in.fail("a text is damaged");
    units += static_cast<char16_t>(unit);
  }
  return scratch = to_utf8(units);
}

void add_utf(OutputPiece& piece, std::string_view text) {
  std::string modified;
  if (std::ranges::any_of(text, [](char c) { return c == 0 || (c & 0xf0) == 0xf0; })) {
    for (const char16_t unit : to_utf16(text))
      unit == 0 ? void(modified += "\xc0\x80") : append_character(modified, unit);
    text = modified;
  }
  if (text.size() > UINT16_MAX)
    throw Error(R"(the format "binary" cannot hold a text of {} bytes, as its limit is 65535: use csv)", text.size());
  piece.add_big_endian(static_cast<std::uint16_t>(text.size()));
  piece.add(text);
}

class RecordReader {
 public:
  RecordReader(const Source& source, const SequenceRecord& record, TextArena& arena)
      : record_(record), in_(source.files[record.file], record.content), arena_(arena) {
    if (record.cols > in_.remaining()) in_.fail("the size of a block is damaged");
  }

  // Calls `take(c, type, name, notes, cells)` for each column.
  template <class Take>
  void read(const Take& take) {
    const bool is_plain = in_.big_endian<std::uint8_t>() != 0;
    Buffer<FrameCell> cells(record_.rows);
    for (Index c = 0; c < record_.cols; ++c) {
      const int code = in_.big_endian<std::int8_t>();
      const auto* stored = std::ranges::find(stored_types, std::abs(code), &StoredType::code);
      if (stored == std::end(stored_types)) fail(c, fmt::format("columns of type {} cannot be read", code));
      std::optional<std::string> name;
      ColumnNotes notes;
      if (!is_plain) {
        name = read_utf(in_, scratch_);
        notes.distinct = in_.big_endian<Index>();
        notes.replacement = read_utf(in_, scratch_);
      }
      column_ = c;
      if (code > 0 && record_.rows > 0) {
        read_array(stored->type, cells, 0);
      } else {
        std::ranges::fill(cells, holds_text(stored->type) ? FrameCell::missing() : FrameCell::of_integer(0));
      }
      take(c, stored->type, name, notes, std::span<const FrameCell>(cells));
    }
    if (in_.remaining() > 0) in_.fail("the content of a block does not match its length");
  }

 private:
  [[noreturn]] void fail(Index c, std::string_view message) const {
    in_.fail(fmt::format("column {}: {}", c + 1, message));
  }

  void read_array(ColumnType type, std::span<FrameCell> cells, int depth) {
    const auto tag = in_.big_endian<ArrayTag>();
    if (tag == ArrayTag::Ragged && depth < 2) return read_ragged(type, cells, depth);
    if (tag == ArrayTag::Optional && depth < 2) return read_optional(type, cells, depth);
    if (tag == ArrayTag::BitSet && type == ColumnType::Boolean) return read_bit_set(cells);
    if (tag != stored_types[static_cast<std::size_t>(type)].tag)
      fail(column_, fmt::format("arrays of kind {} cannot be read as {}", static_cast<int>(tag), name_of(type)));
    if (tag == ArrayTag::Strings) in_.skip(sizeof(Index));
    for (FrameCell& cell : cells) cell = read_cell(type);
  }

  FrameCell read_cell(ColumnType type) {
    switch (type) {
      case ColumnType::Boolean:
        return FrameCell::of_integer(in_.big_endian<std::uint8_t>() != 0);
      case ColumnType::Int32:
        return FrameCell::of_integer(in_.big_endian<std::int32_t>());
      case ColumnType::Int64:
        return FrameCell::of_integer(in_.big_endian<std::int64_t>());
      case ColumnType::Fp32:
        return FrameCell::of_real(in_.big_endian<float>());
      case ColumnType::Fp64:
        return FrameCell::of_real(in_.big_endian<double>());
      case ColumnType::Character:
        return arena_.put(to_utf8(std::u16string(1, in_.big_endian<char16_t>())));
      case ColumnType::Hash32:
        return arena_.put(fmt::format("{:x}", in_.big_endian<std::uint32_t>()));
      case ColumnType::Hash64:
        return arena_.put(fmt::format("{:x}", in_.big_endian<std::uint64_t>()));
      case ColumnType::String:
        break;
    }
    const std::string_view text = read_utf(in_, scratch_);
    return text.empty() ? FrameCell::missing() : arena_.put(text);
  }

  void read_ragged(ColumnType type, std::span<FrameCell> cells, int depth) {
    in_.skip(sizeof(std::int32_t));
    const std::size_t count = in_.big_endian<std::uint32_t>();
    if (count > cells.size()) fail(column_, "an array is longer than its block");
    read_array(type, cells.first(count), depth + 1);
    std::ranges::fill(cells.subspan(count), FrameCell::missing());
  }

  void read_optional(ColumnType type, std::span<FrameCell> cells, int depth) {
    read_array(type, cells, depth + 1);
    std::vector<FrameCell> present(cells.size());
    read_array(ColumnType::Boolean, present, 2);
    for (std::size_t r = 0; r < cells.size(); ++r)
      if (present[r].integer() == 0) cells[r] = FrameCell::missing();
  }

  void read_bit_set(std::span<FrameCell> cells) {
    in_.skip(sizeof(std::int32_t));
    const Index words = in_.big_endian<std::uint32_t>();
    if (words * 64 < std::ssize(cells)) fail(column_, "a bit set is shorter than its block");
    const char* bytes = in_.take(words * 8);
    for (std::size_t r = 0; r < cells.size(); ++r)
      cells[r] = FrameCell::of_integer(swap_bytes(load<std::uint64_t>(bytes + r / 64 * 8)) >> r % 64 & 1);
  }

  const SequenceRecord& record_;
  ByteReader in_;
  TextArena& arena_;
  Index column_ = 0;
  std::string scratch_;
};

// Returns the number of rows.
Index check_records(const Source& source, std::span<const SequenceRecord> records) {
  Index rows = 0;
  for (const SequenceRecord& record : records) {
    const InputFile& file = source.files[record.file];
    if (record.key[0] != rows + 1)
      file.fail_at_byte(
          record.content.begin,
          fmt::format("a block starts at row {}, but row {} is next: a part may be missing", record.key[0], rows + 1));
    if (record.cols != records[0].cols)
      file.fail_at_byte(record.content.begin,
                        fmt::format("a block has {} columns, but the first has {}", record.cols, records[0].cols));
    rows += record.rows;
  }
  source.check_rows(rows);
  if (!records.empty()) source.check_cols(records[0].cols);
  return rows;
}

// The names, types and notes, from the first record, over uninitialized cells.
Frame frame_like(const Source& source, const SequenceRecord& first, Index rows) {
  Frame frame(rows, {});
  TextArena unused;
  RecordReader(source, first, unused)
      .read([&](Index /*c*/, ColumnType type, const auto& name, const ColumnNotes& notes, auto /*cells*/) {
        frame.columns.emplace_back(type, rows).notes = notes;
        if (name) frame.names.push_back(*name);
      });
  return frame;
}

void add_cell(OutputPiece& piece, ColumnType type, const FrameCell& cell) {
  if (type == ColumnType::String) return add_utf(piece, cell.text());
  if (type == ColumnType::Character) return piece.add_big_endian(to_utf16(cell.text()).c_str()[0]);
  const FrameCell number = cell.is_missing() ? FrameCell::of_integer(0) : cell;
  if (type == ColumnType::Boolean) return piece.add(static_cast<char>(number.integer()));
  if (type == ColumnType::Int32) return piece.add_big_endian(static_cast<std::int32_t>(number.integer()));
  if (type == ColumnType::Fp32) return piece.add_big_endian(static_cast<float>(number.real()));
  piece.add_big_endian(number.bits());
}

void add_array(OutputPiece& piece, ColumnType type, std::span<const FrameCell> cells) {
  const bool optional = type != ColumnType::String && std::ranges::any_of(cells, &FrameCell::is_missing);
  if (optional) piece.add_big_endian(ArrayTag::Optional);
  piece.add_big_endian(stored_types[static_cast<std::size_t>(type)].tag);
  if (type == ColumnType::String) piece.add_big_endian<Index>(0);
  for (const FrameCell& cell : cells) add_cell(piece, type, cell);
  if (!optional) return;
  piece.add_big_endian(ArrayTag::Booleans);
  for (const FrameCell& cell : cells) piece.add(static_cast<char>(!cell.is_missing()));
}

void add_record(OutputPiece& piece, const Frame& frame, Extent rows, const Sink& sink) {
  const Index start = begin_record(piece, {sink.first_row + rows.begin + 1}, rows.size(), frame.cols());
  const bool is_plain = frame.names.empty() && !frame.has_notes();
  piece.add(static_cast<char>(is_plain));
  for (Index c = 0; c < frame.cols(); ++c) {
    const FrameColumn& column = frame.columns[c];
    const ColumnType type = (*sink.options.schema)[c];
    piece.add_big_endian(stored_types[static_cast<std::size_t>(type)].code);
    if (!is_plain) {
      add_utf(piece, frame.name(c));
      piece.add_big_endian(column.notes.distinct);
      add_utf(piece, column.notes.replacement);
    }
    if (rows.size() > 0) add_array(piece, type, std::span(column.cells).subspan(rows.begin, rows.size()));
  }
  end_record(piece, start);
}

}  // namespace

Band read_binary_frame(const Source& source) {
  const std::vector<SequenceRecord> all = list_records(source, frame_sequence);
  const Index all_rows = check_records(source, all);
  if (all.empty()) return {Frame::uninitialized(0, source.column_types(source.options.cols.value_or(0)))};
  check_frame_size(all_rows / source.team.size(), all[0].cols);
  const Extent share = source.team.share_of(std::ssize(all));
  const auto row_of = [&](Index record) { return record < std::ssize(all) ? all[record].key[0] - 1 : all_rows; };
  const Index first_row = row_of(share.begin);
  Frame frame = frame_like(source, all[0], row_of(share.end) - first_row);
  constexpr Index records_per_task = 8;
  std::vector<TextArena> arenas(ceil_div(share.size(), records_per_task));
  parallel_each_in_order(std::ssize(arenas), [&](Index task) {
    const Index first = share.begin + task * records_per_task;
    for (Index i = first; i < std::min(share.end, first + records_per_task); ++i) {
      RecordReader(source, all[i], arenas[task])
          .read([&](Index c, ColumnType type, auto& /*name*/, auto& /*notes*/, auto cells) {
            FrameColumn& column = frame.columns[c];
            std::ranges::transform(cells, &column.cells[row_of(i) - first_row], [&](const FrameCell& cell) {
              return type == column.type ? cell : convert_cell(type, cell, column.type, arenas[task]);
            });
          });
    }
  });
  frame.keep_texts(arenas);
  return {std::move(frame), first_row, all_rows};
}

void write_binary(const Frame& frame, const Sink& sink) {
  write_sequence_header(sink.file, frame_sequence);
  const Index records = sink.options.rows == 0 ? sink.team.leads() : ceil_div(frame.rows(), rows_per_record);
  const Index per_piece = ceil_div(piece_bytes / 8 / rows_per_record, frame.cols() + 1);
  sink.file.write_pieces(ceil_div(records, per_piece), [&](Index i, OutputPiece& piece) {
    for (Index record = i * per_piece; record < std::min(records, (i + 1) * per_piece); ++record)
      add_record(piece, frame, {record * rows_per_record, std::min(frame.rows(), (record + 1) * rows_per_record)},
                 sink);
  });
}

}  // namespace hoplop::io
