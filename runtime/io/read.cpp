#include <sys/resource.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "runtime/frame/convert.hpp"
#include "runtime/io/csv_layout.hpp"
#include "runtime/io/formats.hpp"
#include "runtime/io/in_order.hpp"
#include "runtime/io/lines.hpp"
#include "runtime/io/numbers.hpp"
#include "runtime/io/observer.hpp"
#include "runtime/io/staging.hpp"
#include "runtime/value/list.hpp"

namespace hoplop::io {
namespace {

namespace fs = std::filesystem;

FileOptions with_mtd(FileOptions options, const FoundData& found) {
  if (!found.mtd()) return options;
  constexpr Index largest_mtd = Index{64} << 20;
  const InputFile file(*found.mtd());
  if (file.size() > largest_mtd) file.fail("a .mtd file cannot be larger than 64 MB");
  const std::string text = file.text({0, file.size()});
  try {
    merge_mtd(text, options);
  } catch (const Error& fault) {
    file.fail(fault.what());
  }
  return options;
}

// The file itself, or a folder's entries in order.
std::vector<std::string> parts_of(const std::string& path) {
  std::error_code fault;
  if (!fs::is_directory(path, fault)) return {path};
  std::vector<std::string> parts;
  for (const fs::directory_entry& entry : fs::directory_iterator(path, fault)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with('_') && !name.starts_with('.') && !name.ends_with(".mtd")) parts.push_back(entry.path());
  }
  if (fault) fail_to("read", path, fault.value());
  std::ranges::sort(parts);
  return parts;
}

// All parts stay open, so that they are read whole even if a writer replaces them meanwhile.
std::vector<InputFile> open_all(const std::vector<std::string>& parts) {
  if (rlimit limit = {}; parts.size() > 256 && getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
  return {parts.begin(), parts.end()};
}

std::optional<Format> format_by_content(const InputFile& file) {
  if (file.starts_with("SEQ\x06")) return Format::Binary;
  if (file.starts_with("\x89HDF\r\n")) return Format::Hdf5;
  if (file.starts_with("\x93NUMPY")) return Format::Npy;
  constexpr std::string_view banner = "%%MatrixMarket";
  const Index start = start_of_text(file);
  if (equals_ignoring_case(file.text({start, start + std::ssize(banner)}), banner)) return Format::MatrixMarket;
  return std::nullopt;
}

bool is_named_like_csv(std::string_view path) {
  if (path.ends_with(".gz")) path.remove_suffix(3);
  const std::string extension = fs::path(path).extension();
  return equals_ignoring_case(extension, ".csv") || equals_ignoring_case(extension, ".tsv");
}

void make_plain_text(InputFile& file, const FileOptions& options) {
  file.unpack();
  if (file.starts_with("PK\x03\x04") || file.starts_with("\xd0\xcf\x11\xe0"))
    file.fail("this is a workbook or a zip archive: save the table as CSV");
  if (options.encoding) return file.transcode(*options.encoding);
  if (file.starts_with("\xff\xfe") || file.starts_with("\xfe\xff")) file.transcode("UTF-16");
}

void settle_format(Source& source) {
  FileOptions& options = source.options;
  source.format_was_stated = options.format.has_value();
  if (is_textual(options.format.value_or(Format::Text)))
    parallel_each_in_order(std::ssize(source.files), [&](Index i) { make_plain_text(source.files[i], options); });
  if (options.data_type == DataType::Scalar) return;
  const auto found = source.files.empty() ? std::nullopt : format_by_content(source.files[0]);
  if (found && (!options.format || (options.format == Format::Text && found == Format::MatrixMarket)))
    options.format = found;
  if (found && found != options.format && options.data_type == DataType::Matrix)
    source.fail(fmt::format(R"(its format is "{}", not "{}")", name_of(*found), name_of(*options.format)));
  if (!options.format)
    options.format = !options.rows && !options.cols && is_named_like_csv(source.path) ? Format::Csv : Format::Text;
}

// A table without cells may have an empty file.
void require_content(const Source& source) {
  const auto is_empty = [](const InputFile& file) { return file.size() == 0; };
  const FileOptions& options = source.options;
  const bool may_be_empty = options.rows == 0 || options.cols == 0 || options.value_type == Kind::String;
  if (std::ranges::all_of(source.files, is_empty) && !may_be_empty)
    source.fail(source.files.empty() ? "the folder is empty" : "the file is empty");
}

Value read_scalar(const Source& source) {
  const InputFile& file = source.only_file();
  const LoadedText loaded(file, {start_of_text(file), file.size()});
  loaded.require_utf8();
  std::string_view text(loaded.begin(), loaded.end());
  const Kind kind = source.options.value_type.value_or(Kind::Double);
  if (kind == Kind::String) {
    if (text.ends_with('\n')) text.remove_suffix(text.ends_with("\r\n") ? 2 : 1);
    return std::string(text);
  }
  text = trimmed(text);
  TextArena unused;
  const ColumnType type = kind == Kind::Bool  ? ColumnType::Boolean
                          : kind == Kind::Int ? ColumnType::Int64
                                              : ColumnType::Fp64;
  const auto cell = text.empty() ? std::nullopt : parse_cell(type, text, unused);
  if (!cell || cell->is_missing())
    file.fail(fmt::format(R"({} is not {}: for text, give value_type="string")", in_quotes(text), describe(kind)));
  return cell_as_scalar(type, *cell);
}

Band read_any(const std::string& path, const FileOptions& options, Team& team);

Value read_list(const std::string& path, const FileOptions& options, const std::vector<std::string>& entries) {
  std::map<Index, std::pair<std::string, std::string>> by_position;  // The name and the path.
  for (const std::string& entry : entries) {
    const std::string name = fs::path(entry).filename();
    const std::size_t mark = name.find('_');
    const Index position = mark == std::string::npos ? -1 : parse_integer(name.substr(0, mark)).value_or(-1);
    if (entry == path || position < 0 || !by_position.try_emplace(position, name.substr(mark + 1), entry).second)
      throw Error("{}: a list is a folder with one entry INDEX_NAME for each element", entry);
  }
  const auto size = std::ssize(by_position);
  if (options.rows.value_or(size) != size)
    throw Error("{}: the list should have {} elements, but it has {}", path, *options.rows, size);
  List list;
  for (const auto& [position, entry] : by_position) {
    if (position != list.size()) throw Error("{}: the element with index {} is missing", path, list.size());
    list.names.push_back(entry.first);
    Team alone;
    list.entries.push_back(read_any(entry.second, {}, alone).value);
  }
  if (std::ranges::count(list.names, "null") == size) list.names.clear();
  return list;
}

Band read_frame(const Source& source) {
  const Format format = *source.options.format;
  if (format == Format::Csv) return read_csv_frame(source);
  if (format == Format::Text) return read_text_frame(source);
  if (format == Format::Binary) return read_binary_frame(source);
  source.fail(fmt::format(R"(the format "{}" holds no frames: use csv, text or binary)", name_of(format)));
}

Band read_matrix(const Source& source) {
  // In the order of Format.
  constexpr Band (*readers[])(const Source&) = {read_text_matrix,   read_matrix_market, read_csv_matrix, read_libsvm,
                                                read_binary_matrix, read_hdf5,          read_npy};
  return readers[static_cast<std::size_t>(*source.options.format)](source);
}

Band read_any(const std::string& path, const FileOptions& options, Team& team) {
  std::optional<FoundData> found(path);
  Source source{.path = path, .options = with_mtd(options, *found), .team = team};
  const std::vector<std::string> parts = parts_of(found->data());
  const DataType type = source.options.data_type.emplace(DataType{source.options.data_type.value_or(DataType::Matrix)});
  if (type == DataType::List) return {read_list(path, source.options, parts)};
  source.files = open_all(parts);
  found.reset();
  settle_format(source);
  require_content(source);
  if (type == DataType::Scalar) return {read_scalar(source)};
  return type == DataType::Frame ? read_frame(source) : read_matrix(source);
}

}  // namespace

void Source::check_rows(Index found) const {
  if (options.rows.value_or(found) != found)
    fail(fmt::format("it has {} rows, but the call or the .mtd file says {}", found, *options.rows));
}

void Source::check_cols(Index found) const {
  if (options.cols.value_or(found) != found)
    fail(fmt::format("it has {} columns, but the call or the .mtd file says {}", found, *options.cols));
}

std::pair<Index, Index> Source::stated_shape() const {
  if (!options.rows || !options.cols)
    fail(fmt::format(R"(the format "{}" needs rows= and cols=, or a .mtd file{})", name_of(*options.format),
                     options.format == Format::Text ? R"(. If the file is a table, give format="csv")" : ""));
  try {
    check_dimensions(*options.rows, *options.cols);
  } catch (const Error& fault) {
    fail(fault.what());
  }
  return {*options.rows, *options.cols};
}

std::vector<ColumnType> Source::column_types(Index cols) const {
  check_frame_size(0, cols);
  const std::vector<ColumnType> schema = options.schema.value_or(std::vector{ColumnType::String});
  if (schema.size() == 1) return std::vector(cols, schema[0]);
  if (std::ssize(schema) != cols)
    fail(fmt::format("it has {} columns, but the schema has {} types", cols, schema.size()));
  return schema;
}

const InputFile& Source::only_file() const {
  if (files.size() != 1) fail(fmt::format("this must be one file, but it is a folder of {}", files.size()));
  return files[0];
}

Overview look_at(const std::string& path, const FileOptions& options) {
  const FoundData found(without_final_slashes(path));
  Overview overview{with_mtd(options, found)};
  for (const std::string& part : parts_of(found.data())) {
    std::error_code fault;
    const auto size = fs::file_size(part, fault);
    if (!fault) overview.bytes += static_cast<Index>(size);
  }
  return overview;
}

FileOptions look_into(const std::string& path, const FileOptions& options, bool counts) {
  Team alone;
  const FoundData found(without_final_slashes(path));
  Source source{.path = path, .options = with_mtd(options, found), .team = alone};
  if (source.options.data_type.emplace(DataType{source.options.data_type.value_or(DataType::Matrix)}) == DataType::List)
    return source.options;
  source.files = open_all(parts_of(found.data()));
  settle_format(source);
  if (counts && source.options.format == Format::Csv) {
    const CsvLayout layout = find_layout(source);
    source.check_rows(layout.all_rows);
    source.options.rows = layout.all_rows;
    source.options.cols = layout.cols;
  }
  return source.options;
}

Band read_band(const std::string& path, const FileOptions& options, Team& team) {
  std::optional<Band> band;
  const Activity activity([&] { return "reading " + path; });
  team.together([&] {
    const std::string name = without_final_slashes(path);
    if (file_observer && team.leads() && !is_stream(name)) file_observer->before_read(name);
    band = read_any(name, options, team);
  });
  return std::move(*band);
}

Value read(const std::string& path, const FileOptions& options) {
  Team alone;
  return read_band(path, options, alone).value;
}

}  // namespace hoplop::io
