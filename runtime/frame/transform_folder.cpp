// The metadata of SystemML's `transform`, which is a folder of small text files:
//   column.names        the names, between commas
//   Recode/NAME.map     "TEXT",CODE,COUNT on each line
//   Bin/NAME.bin        COLUMN,LOWEST,HIGHEST,WIDTH,BINS
//   Impute/NAME.impute  COLUMN,REPLACEMENT

#include <algorithm>
#include <filesystem>

#include "runtime/base/error.hpp"
#include "runtime/frame/transform.hpp"
#include "runtime/frame/transform_meta.hpp"
#include "runtime/io/ascii.hpp"
#include "runtime/io/input_file.hpp"
#include "runtime/io/numbers.hpp"
#include "runtime/text/number_text.hpp"

namespace hoplop::kernels {
namespace {

namespace fs = std::filesystem;

std::string unquoted(std::string_view field) {
  field = trimmed(field);
  if (field.size() < 2 || field.front() != '"' || field.back() != '"') return std::string(field);
  std::string text;
  for (std::size_t i = 1; i + 1 < field.size(); i += field[i] == '"' ? 2 : 1) text += field[i];
  return text;
}

struct SmallFile : io::InputFile {
  explicit SmallFile(const fs::path& path) : InputFile(path.string()), content(trimmed(text({0, size()}))) {}
  std::string content;
};

void read_texts(const SmallFile& file, ColumnCodes& codes) {
  if (file.content.empty()) return;
  const std::vector<std::string_view> lines = split_at(file.content, "\n");
  codes.texts.resize(lines.size(), FrameCell::missing());
  for (const std::string_view line : lines) {
    const std::vector<std::string_view> fields = split_at(line, ",");
    const std::string_view code_field = fields.size() < 3 ? "" : fields.end()[-2];
    const Index code = parse_integer(code_field).value_or(0);
    if (code < 1 || code > std::ssize(lines) || !codes.texts[code - 1].is_missing())
      file.fail(
          fmt::format("{} is not TEXT,CODE,COUNT with a code of its own from 1 to {}", in_quotes(line), lines.size()));
    codes.texts[code - 1] = codes.arena.put(unquoted({line.data(), code_field.data() - 1}));
  }
}

void read_limits(const SmallFile& file, ColumnCodes& codes) {
  constexpr Index most_bins = 1 << 26;
  std::vector<std::string_view> fields = split_at(file.content, ",");
  fields.resize(5);
  const std::optional<double> lowest = parse_double(fields[1]), width = parse_double(fields[3]);
  const Index bins = parse_integer(fields[4]).value_or(0);
  if (!lowest || !width || bins < 1 || bins > most_bins) file.fail("it must hold COLUMN,LOWEST,HIGHEST,WIDTH,BINS");
  for (Index i = 0; i <= bins; ++i) codes.limits.push_back(*lowest + static_cast<double>(i) * *width);
}

}  // namespace

Frame read_metadata_folder(const std::string& path, std::string_view spec) {
  const fs::path folder = path;
  const SmallFile header(folder / "column.names");
  std::vector<std::string> names;
  for (const std::string_view name : split_at(header.content, ",")) names.push_back(unquoted(name));
  const std::vector<ColumnPlan> plans =
      parse_transform_spec(spec, Frame(0, std::vector<FrameColumn>(names.size()), names));
  std::vector<FrameColumn> columns;
  for (const ColumnPlan& plan : plans) {
    const std::string& name = names[columns.size()];
    ColumnCodes codes;
    if (plan.coding == ColumnPlan::Coding::Recode) read_texts(SmallFile(folder / ("Recode/" + name + ".map")), codes);
    if (plan.coding == ColumnPlan::Coding::Bin) read_limits(SmallFile(folder / ("Bin/" + name + ".bin")), codes);
    if (plan.impute != ColumnPlan::Impute::No && plan.impute != ColumnPlan::Impute::Constant) {
      const SmallFile file(folder / ("Impute/" + name + ".impute"));
      codes.replacement = unquoted(std::string_view(file.content).substr(file.content.find(',') + 1));
    }
    columns.push_back(write_codes(plan, codes));
  }
  return metadata_frame(std::move(columns), std::move(names));
}

}  // namespace hoplop::kernels
