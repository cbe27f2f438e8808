#include <sys/stat.h>

#include <algorithm>

#include "runtime/base/attention.hpp"
#include "runtime/base/progress.hpp"
#include "runtime/io/ascii.hpp"
#include "runtime/io/formats.hpp"
#include "runtime/io/observer.hpp"
#include "runtime/io/staging.hpp"
#include "runtime/value/list.hpp"

namespace hoplop::io {
namespace {

// An empty or absent field in such a column would read back as 0.
bool has_missing_numbers(const FrameColumn& column, Team& team) {
  return !holds_text(column.type) && team.sum(std::ranges::any_of(column.cells, &FrameCell::is_missing)) > 0;
}

// The type under which a column reads back with the same values.
ColumnType stored_type(const FrameColumn& column, Format format, Team& team) {
  // The binary format would drop a hash's leading zeros.
  if (format == Format::Binary && holds_text(column.type) && column.type != ColumnType::Character)
    return ColumnType::String;
  if (column.type != ColumnType::Fp32) return column.type;
  const auto is_finer = [](FrameCell cell) { return std::abs(cell.real() - static_cast<float>(cell.real())) > 0; };
  return team.sum(std::ranges::any_of(column.cells, is_finer)) > 0 ? ColumnType::Fp64 : ColumnType::Fp32;
}

void describe_frame(const Frame& frame, FileOptions& options, Team& team) {
  options.data_type = DataType::Frame;
  options.cols = frame.cols();
  options.schema.emplace();
  for (const FrameColumn& column : frame.columns) {
    const bool has_gaps = options.format != Format::Binary && has_missing_numbers(column, team);
    if (has_gaps && options.format == Format::Csv) options.na_strings.emplace(1, "");
    const bool as_text = has_gaps && options.format == Format::Text;
    options.schema->push_back(as_text ? ColumnType::String : stored_type(column, *options.format, team));
  }
}

// What the .mtd file says: only what applies to this value and format.
FileOptions describe_output(const Band& band, const FileOptions& asked, Team& team) {
  const Value& value = band.value;
  FileOptions options{.format = asked.format.value_or(Format::Text), .description = asked.description};
  if (value.is_scalar()) {
    options.data_type = DataType::Scalar;
    options.value_type = value.kind();
    options.format = Format::Text;
    return options;
  }
  options.rows = band.all_rows;
  if (value.is_matrix()) {
    options.data_type = DataType::Matrix;
    options.value_type = Kind::Double;
    options.cols = value.matrix().cols() - (options.format == Format::Libsvm);
    options.nnz = team.sum(value.matrix().nonzeros());
    options.dataset = asked.dataset;
    if (options.format == Format::Binary) options.block_size = band_alignment(asked);
  } else if (value.kind() == Kind::Frame) {
    describe_frame(value.as<Frame>(), options, team);
  } else {
    options.data_type = DataType::List;
    options.value_type = Kind::None;
    options.cols = 1;
  }
  if (options.format == Format::Csv) {
    options.header = asked.header == true && options.cols != 0;
    options.sep = asked.sep.value_or(",");
    options.sparse = asked.sparse;
  } else if (options.format == Format::Libsvm) {
    if (asked.sep != ",") options.sep = asked.sep;
    if (asked.index_sep != ":") options.index_sep = asked.index_sep;
  }
  return options;
}

Band as_band(const Value& value) {
  if (value.is_matrix()) return {value.matrix().local(), 0, value.matrix().rows()};
  if (value.kind() == Kind::Frame) return {value, 0, value.as<Frame>().rows()};
  if (value.kind() == Kind::List) return {value, 0, value.as<List>().size()};
  if (!value.is_scalar()) throw Error("write needs a matrix, a frame, a scalar or a list");
  return {value};
}

void write_frame(const Frame& frame, const Sink& sink) {
  const Format format = *sink.options.format;
  if (format == Format::Csv) return write_csv(frame, sink);
  if (format == Format::Text) return write_text(frame, sink);
  if (format == Format::Binary) return write_binary(frame, sink);
  throw Error(R"(cannot write {}: the format "{}" holds no frames: use csv, text or binary)", sink.file.shown_name(),
              name_of(format));
}

void write_content(const Value& value, const Sink& sink) {
  if (value.kind() == Kind::Frame) return write_frame(value.as<Frame>(), sink);
  if (value.kind() == Kind::Bool) return sink.file.write(value.truth() ? "true" : "false");
  if (value.is_scalar()) {
    // Reading drops one final line end, with a carriage return before it.
    const std::string text = to_text(value);
    return sink.file.write(text.ends_with('\n') ? text + '\n' : text);
  }
  // In the order of Format.
  constexpr void (*writers[])(const Matrix&, const Sink&) = {write_text,   write_matrix_market, write_csv, write_libsvm,
                                                             write_binary, write_hdf5,          write_npy};
  writers[static_cast<std::size_t>(*sink.options.format)](value.matrix(), sink);
}

// Writes new data sets, at paths where nothing is yet.
class Writer {
 public:
  Writer(const FileOptions& asked, Team& team, bool durable) : asked_(asked), team_(team), durable_(durable) {}

  void write_data(const Band& band, const FileOptions& options, const std::string& path, const std::string& shown) {
    if (options.data_type == DataType::List) return write_list(band.value.as<List>(), path, shown);
    const Format format = *options.format;
    const bool packed = is_textual(format) && shown.ends_with(".gz");
    const bool in_parts = !team_.is_alone() && format != Format::MatrixMarket && format < Format::Hdf5;
    if (in_parts) make_folder(path, shown);
    const std::string part = fmt::format("{}/0-m-{:05}{}", path, team_.rank(), packed ? ".gz" : "");
    OutputFile file(in_parts ? part : path, {shown, packed, durable_});
    write_content(band.value, {options, band.first_row, file, team_});
    file.close();
    if (in_parts && file.position() == 0) unlink(part.c_str());
  }

  void write_mtd(const FileOptions& options, const std::string& path, const std::string& shown) const {
    OutputFile file(path + ".mtd", {shown + ".mtd", false, durable_});
    file.write(mtd_text(options));
    file.close();
  }

 private:
  static void make_folder(const std::string& path, const std::string& shown) {
    if (mkdir(path.c_str(), 0777) != 0 && errno != EEXIST) fail_to("write", shown);
  }

  void write_list(const List& list, const std::string& path, const std::string& shown) {
    make_folder(path, shown);
    for (Index i = 0; i < list.size(); ++i) {
      const std::string name = list.is_named() ? list.names[i] : "null";
      if (name.find('/') != std::string::npos || name.find('\0') != std::string::npos || name.ends_with(".mtd"))
        throw Error("cannot write {}: the element's name {} cannot be a file's name", shown, in_quotes(name));
      const std::string entry = fmt::format("/{}_{}", i, name);
      const Band element = as_band(list.entries[i]);
      const FileOptions options = describe_output(element, asked_, team_);
      write_data(element, options, path + entry, shown + entry);
      write_mtd(options, path + entry, shown + entry);
    }
  }

  const FileOptions& asked_;
  Team& team_;
  bool durable_;
};

void write_to_stream(const Band& band, const std::string& path, const FileOptions& asked, Team& team) {
  const FileOptions options = describe_output(band, asked, team);
  if (!team.is_alone() || options.data_type == DataType::List || options.format == Format::Hdf5)
    throw Error("cannot write {}: a list, an hdf5 file or a distributed matrix needs a file, not a device or pipe",
                path);
  Writer(asked, team, false).write_data(band, options, path, path);
}

}  // namespace

Index band_alignment(const FileOptions& options) {
  return options.format == Format::Binary ? options.block_size.value_or(default_block_size) : 1;
}

void write_band(const Band& band, const std::string& given_path, const FileOptions& asked, Team& team) {
  const Activity activity([&] { return "writing " + given_path; });
  const attention::WriteUnderWay under_way;
  std::optional<StagedOutput> staged;  // Outlives a failure until every member has stopped writing.
  team.together([&] {
    const std::string path = without_final_slashes(given_path);
    if (is_stream(path)) return write_to_stream(band, path, asked, team);
    const FileOptions options = describe_output(band, asked, team);
    attention::stop_if_interrupted();
    if (team.leads()) staged.emplace(path);
    const std::string stage = team.gather(staged ? staged->data() : "")[0];
    Writer writer(asked, team, access(path.c_str(), F_OK) == 0);
    writer.write_data(band, options, stage, path);
    team.gather({});  // Every part is whole.
    if (!staged) return;
    if (options.format != Format::MatrixMarket || options.data_type == DataType::List)
      writer.write_mtd(options, stage, path);
    if (file_observer) file_observer->before_replace(path, staged->data());
    staged->commit();
    if (file_observer) file_observer->after_replace(path);
  });
}

void write(const Value& value, const std::string& path, const FileOptions& options) {
  Team alone;
  write_band(as_band(value), path, options, alone);
}

}  // namespace hoplop::io
