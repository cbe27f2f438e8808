#include "runtime/io/sequence_file.hpp"

#include <algorithm>

#include "runtime/io/ascii.hpp"
#include "runtime/io/in_order.hpp"

namespace hoplop::io {
namespace {

constexpr std::string_view magic = "SEQ\x06";
constexpr std::string_view our_sync_marker = "\x9b\x1e\xd4\x67\x52\xa8\x3c\xf1\x0d\xe6\x79\xb3\x45\x8a\xc2\x2f";
constexpr std::int32_t sync_escape = -1;

std::string read_text(ByteReader& in, Index size) { return {in.take(size), static_cast<std::size_t>(size)}; }

// Packages were renamed when SystemML became SystemDS, and classes have moved since.
std::string_view without_package(std::string_view name) { return name.substr(name.rfind('.') + 1); }

// Returns the sync marker.
std::string read_header(ByteReader& in, const InputFile& file, const SequenceKind& kind) {
  if (!file.starts_with(magic)) file.fail(R"(this is not a file of the format "binary")");
  in.skip(std::ssize(magic));
  const std::string key_class = read_text(in, in.big_endian<std::uint8_t>());
  const std::string value_class = read_text(in, in.big_endian<std::uint8_t>());
  if (without_package(value_class) != without_package(kind.value_class) ||
      without_package(key_class) != without_package(kind.key_class))
    file.fail(fmt::format("it holds {}, not {}: check data_type", in_quotes(without_package(value_class)),
                          without_package(kind.value_class)));
  if (in.big_endian<std::uint16_t>() != 0)
    file.fail("it is compressed: write it with sysds.io.compression.encoding set to none");
  if (in.big_endian<std::int32_t>() != 0) in.fail("the header has metadata, which SystemDS never writes");
  return read_text(in, std::ssize(our_sync_marker));
}

void list_records_of(const InputFile& file, Index number, const SequenceKind& kind,
                     std::vector<SequenceRecord>& records) {
  if (file.size() == 0) return;
  ByteReader in(file, {0, file.size()}, 512);
  const std::string sync_marker = read_header(in, file, kind);
  while (in.remaining() > 0) {
    const Index length = in.big_endian<std::int32_t>();
    if (length == sync_escape) {
      if (read_text(in, std::ssize(sync_marker)) != sync_marker) in.fail("a sync marker is damaged");
      continue;
    }
    const Index key_length = in.big_endian<std::int32_t>();
    const Index content_length = length - key_length - 8;
    if (key_length != 8 * kind.key_numbers || content_length < 1) in.fail("the lengths of a record are damaged");
    SequenceRecord& record = records.emplace_back();
    for (int i = 0; i < kind.key_numbers; ++i) record.key[i] = in.big_endian<Index>();
    record.rows = in.big_endian<std::int32_t>();
    record.cols = in.big_endian<std::int32_t>();
    if (record.rows < 0 || record.cols < 0 || record.key[0] < 1) in.fail("the position or size of a block is damaged");
    record.file = number;
    record.content = {in.offset(), in.offset() + content_length};
    in.skip(content_length);
  }
}

}  // namespace

std::vector<SequenceRecord> list_records(const Source& source, const SequenceKind& kind) {
  const Extent share = source.team.share_of(std::ssize(source.files));
  std::vector<std::vector<SequenceRecord>> of_files(share.size());
  parallel_each_in_order(share.size(), [&](Index i) {
    list_records_of(source.files[share.begin + i], share.begin + i, kind, of_files[i]);
  });
  std::vector<SequenceRecord> records;
  for (const auto& listed : of_files) records.insert(records.end(), listed.begin(), listed.end());
  records = source.team.concatenate(std::move(records));
  const auto key_of = [](const SequenceRecord& record) { return std::pair(record.key[0], record.key[1]); };
  std::ranges::stable_sort(records, {}, key_of);
  return records;
}

void write_sequence_header(OutputFile& file, const SequenceKind& kind) {
  OutputPiece header;
  header.add(magic);
  for (const std::string_view name : {kind.key_class, kind.value_class}) {
    header.add(static_cast<char>(name.size()));
    header.add(name);
  }
  header.add_big_endian<std::uint16_t>(0);  // No compression,
  header.add_big_endian<std::int32_t>(0);   // and no metadata.
  header.add(our_sync_marker);
  file.write(header.bytes());
}

Index begin_record(OutputPiece& piece, std::initializer_list<Index> key, Index rows, Index cols) {
  if (piece.size() == 0) {
    piece.add_big_endian(sync_escape);
    piece.add(our_sync_marker);
  }
  const Index start = piece.size();
  piece.add_big_endian<std::int32_t>(0);
  piece.add_big_endian(static_cast<std::int32_t>(8 * key.size()));
  for (const Index number : key) piece.add_big_endian(number);
  piece.add_big_endian(static_cast<std::int32_t>(rows));
  piece.add_big_endian(static_cast<std::int32_t>(cols));
  return start;
}

void end_record(OutputPiece& piece, Index start, Index to_follow) {
  const Index length = piece.size() - start - 8 + to_follow;
  if (length > INT32_MAX)
    throw Error(R"(a block of the format "binary" cannot pass 2 GB: use a smaller rows_in_block, or csv)");
  piece.set_big_endian(start, static_cast<std::int32_t>(length));
}

}  // namespace hoplop::io
