// One libFuzzer program for all parsers; the variable HOPLOP_FUZZ names the one to try. The last byte of an input
// chooses the options. An Error is a right answer to bad input; what does parse must also survive being written.
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "runtime/base/parallel.hpp"
#include "runtime/base/scratch.hpp"
#include "runtime/frame/cast.hpp"
#include "runtime/frame/clean.hpp"
#include "runtime/frame/text_functions.hpp"
#include "runtime/frame/transform.hpp"
#include "runtime/io/ascii.hpp"
#include "test/unit/thread_team.hpp"

namespace hoplop::test {
namespace {

using io::DataType;
using io::FileOptions;
using io::Format;

void require(bool holds, std::string_view what) {
  if (!holds) throw std::logic_error(std::string(what));
}

const std::string& scratch_path() {
  static const std::string path = fmt::format("input-{}", getpid());
  return path;
}

void require_round_trip(const Value& value, Format format) {
  const std::string copy = scratch_path() + ".copy";
  io::write(value, copy, {.format = format, .header = true});
  try {
    require(cells_of(io::read(copy, {})) == cells_of(value), "the copy differs");
  } catch (const Error& fault) {
    require(false, fault.what());
  }
}

bool is_text_table(const Value& value) {
  return value.kind() == Kind::Frame &&
         std::ranges::all_of(value.as<Frame>().columns, [](const auto& column) { return holds_text(column.type); });
}

void try_file(std::string_view content, unsigned choice, const FileOptions& options) {
  std::ofstream(scratch_path(), std::ios::binary) << content;
  const Value value = io::read(scratch_path(), options);
  if (choice >> 5 != 7 || value.is_scalar()) return;
  if (value.is_matrix() && std::max(value.matrix().rows(), value.matrix().size()) > 100'000) return;
  require(read_with_team(3, scratch_path(), options).ends_with(" rows: " + cells_of(value)), "a team reads otherwise");
  if (value.is_matrix() || (is_text_table(value) && options.format == Format::Csv))
    require_round_trip(value, Format::Csv);
}

FileOptions csv_options(unsigned choice, DataType type) {
  FileOptions options{.data_type = type, .format = Format::Csv};
  if (choice & 1) options.header = true;
  if (choice & 6) options.sep = std::array{"", ",", "\t", ";;"}[choice >> 1 & 3];
  if (choice & 8) options.na_strings = {"?", "-1"};
  if (choice & 16 && type == DataType::Matrix) options.encoding = "windows-1252";
  if (choice & 16) options.schema = {ColumnType::Int32, ColumnType::Character, ColumnType::Fp32};
  return options;
}

FileOptions sized_options(unsigned choice, DataType type, Format format) {
  return {.data_type = type,
          .format = format,
          .rows = choice & 1 ? 300 : 4,
          .cols = choice & 1 ? 200 : 3,
          .block_size = choice & 2 ? 2 : 100};
}

Frame sample_frame() {
  const std::vector<Value> cells = {"a b", 1, 2.5, "a longer text, zoë", "", -1, "", 3, not_a_number};
  return kernels::make_frame(cells, 3, std::array{ColumnType::String, ColumnType::Int64, ColumnType::Fp64});
}

void try_spec(std::string_view spec, unsigned choice) {
  const Frame frame = sample_frame();
  if (choice & 1) return void(kernels::tokenize(frame, spec, 3));
  Team alone;
  const Frame meta = kernels::learn_metadata(frame, spec, alone);
  kernels::decode(kernels::encode(frame, spec, meta), spec, meta);
}

// Metadata and schemas come from files too.
void try_metadata(std::string_view content, unsigned choice) {
  std::ofstream(scratch_path(), std::ios::binary) << content;
  const Value meta = io::read(scratch_path(), {.data_type = DataType::Frame, .format = Format::Csv});
  if (choice & 1) return void(kernels::apply_schema(meta.as<Frame>(), kernels::detect_schema(meta.as<Frame>())));
  constexpr std::string_view spec =
      "{ids: true, dummycode: [1, 3], bin: [{id: 3, method: equi-width}], impute: [{id: 2, method: global_mean}]}";
  kernels::decode(kernels::encode(sample_frame(), spec, meta.as<Frame>()), spec, meta.as<Frame>());
}

void try_input(std::string_view parser, std::string_view content, unsigned choice) {
  using enum DataType;
  if (parser == "csv") return try_file(content, choice, csv_options(choice, Matrix));
  if (parser == "csv_frame") return try_file(content, choice, csv_options(choice, Frame));
  if (parser == "text" && choice & 8)
    return try_file(content, 0, {.data_type = Scalar, .value_type = Kind(1 + choice % 4)});
  if (parser == "text")
    return try_file(content, choice, sized_options(choice, choice & 4 ? Frame : Matrix, Format::Text));
  if (parser == "mm") return try_file(content, choice, {.format = Format::MatrixMarket});
  if (parser == "libsvm")
    return try_file(content, choice,
                    choice & 2 ? sized_options(choice, Matrix, Format::Libsvm) : FileOptions{.format = Format::Libsvm});
  if (parser == "binary") return try_file(content, choice, sized_options(choice, Matrix, Format::Binary));
  if (parser == "binary_frame") return try_file(content, choice, {.data_type = Frame, .format = Format::Binary});
  if (parser == "npy") return try_file(content, choice, {.format = Format::Npy});
  if (parser == "spec") return try_spec(content, choice);
  if (parser == "metadata") return try_metadata(content, choice);
  if (parser == "lambda") return void(kernels::map_frame(sample_frame(), content, choice % 3));
  require(parser == "mtd", "HOPLOP_FUZZ names no parser");
  FileOptions options;
  io::merge_mtd(content, options);
}

}  // namespace
}  // namespace hoplop::test

// The program is told that the machine has 64 MB, so that sizes which are large but legal are refused as too large.
extern "C" long __real_sysconf(int name);
extern "C" long __wrap_sysconf(int name) { return name == _SC_PHYS_PAGES ? 1 << 14 : __real_sysconf(name); }

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const parser = std::getenv("HOPLOP_FUZZ");
  if (size == 0) return 0;
  hoplop::set_thread_count(1);
  hoplop::set_scratch_folder("none");
  try {
    hoplop::test::try_input(parser ? parser : "", {reinterpret_cast<const char*>(data), size - 1}, data[size - 1]);
  } catch (const hoplop::Error&) {
  }
  return 0;
}
