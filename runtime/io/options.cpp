#include "runtime/io/options.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstdlib>

#include "runtime/base/error.hpp"
#include "runtime/frame/convert.hpp"
#include "runtime/io/ascii.hpp"
#include "runtime/io/json.hpp"
#include "runtime/value/list.hpp"

namespace hoplop::io {
namespace {

constexpr std::array<std::string_view, 7> format_names = {"text", "mm", "csv", "libsvm", "binary", "hdf5", "npy"};
constexpr std::array<std::string_view, 4> data_type_names = {"matrix", "frame", "scalar", "list"};
constexpr std::array<std::string_view, 5> value_type_names = {"unknown", "boolean", "int", "double", "string"};

// One key and its value, which is converted to what the key needs.
struct Setting {
  [[noreturn]] void refuse(std::string_view wanted) const {
    throw Error("{} must be {}, but it is {}", key, wanted, shown());
  }
  std::string shown() const {
    return value.is_string() ? in_quotes(value.text()) : value.is_scalar() ? to_text(value) : describe(value);
  }

  std::string text() const {
    if (!value.is_scalar()) refuse("a string");
    return to_text(value);
  }
  double number(std::string_view wanted = "a number") const {
    if (value.is_number()) return value.number();
    if (value.is_matrix() && value.matrix().size() == 1) return value.matrix().at(0, 0);
    const auto parsed = value.is_string() ? text_as_number(value.text()) : std::nullopt;
    if (!parsed) refuse(wanted);
    return *parsed;
  }
  bool flag() const { return number("TRUE or FALSE") != 0; }

  template <class Enum, std::size_t count>
  Enum choice(const std::array<std::string_view, count>& names) const {
    for (std::size_t i = 0; i < count; ++i)
      if (equals_ignoring_case(text(), names[i])) return static_cast<Enum>(i);
    refuse(fmt::format("one of {}", fmt::join(names, ", ")));
  }

  std::string separator() const {
    std::string sep = text();
    if (sep.empty() || sep.size() > 32 || sep.find_first_of("\"\r\n") != std::string::npos)
      refuse("1 to 32 characters, with no quotation mark or line break");
    return sep;
  }

  std::vector<std::string> texts() const {
    if (value.kind() != Kind::List) return {text()};
    std::vector<std::string> all;
    for (const Value& entry : value.as<List>().entries) all.push_back(Setting{key, entry}.text());
    return all;
  }

  std::vector<ColumnType> schema() const {
    std::vector<ColumnType> types;
    for (const std::string& names : texts())
      for (const std::string_view name : split_at(names, ","))
        if (!trimmed(name).empty()) types.push_back(column_type_named(trimmed(name)));
    return types;
  }

  Kind value_type() const {
    if (equals_ignoring_case(text(), "integer") || equals_ignoring_case(text(), "int64")) return Kind::Int;
    return equals_ignoring_case(text(), "fp64") ? Kind::Double : choice<Kind>(value_type_names);
  }

  template <class T>
  void store(std::optional<T>& option, T given) const {
    const bool both_nan = option && *option != *option && given != given;  // NOLINT(misc-redundant-expression)
    if (option && *option != given && !both_nan)
      throw Error("it gives {} as {}, but the call gives another value", key, shown());
    option = std::move(given);
  }

  // One below `least` stands for unknown.
  void store_size(std::optional<Index>& option, Index least) const {
    const double size = number();
    if (!(size < 0x1p62)) refuse("a number below 2^62");
    if (size >= static_cast<double>(least)) store(option, truncate_to_integer(size));
  }

  std::string_view key;
  const Value& value;
};

}  // namespace

std::string_view name_of(Format format) { return format_names[static_cast<std::size_t>(format)]; }
std::string_view name_of(DataType type) { return data_type_names[static_cast<std::size_t>(type)]; }

void FileOptions::set(std::string_view key, const Value& value) {
  const Setting given{key, value};
  if (value.is_none() || key == "author" || key == "created" || key == "privacy" || key == "fine_grained_privacy")
    return;
  if (key == "data_type") return given.store(data_type, given.choice<DataType>(data_type_names));
  if (key == "format") return given.store(format, given.choice<Format>(format_names));
  if (key == "value_type") return given.store(value_type, given.value_type());
  if (key == "schema") return given.store(schema, given.schema());
  if (key == "rows") return given.store_size(rows, 0);
  if (key == "cols") return given.store_size(cols, 0);
  if (key == "nnz") return given.store_size(nnz, 0);
  if (key == "rows_in_block" || key == "cols_in_block") {
    if (block_size && given.number() >= 1 && given.number() != static_cast<double>(*block_size))
      given.refuse(fmt::format("{}, because blocks are square and that size is given too", *block_size));
    if (given.number() > INT32_MAX) given.refuse("below 2^31");
    return given.store_size(block_size, 1);
  }
  if (key == "header") return given.store(header, given.flag());
  if (key == "fill") return given.store(fill, given.flag());
  if (key == "sparse") return given.store(sparse, given.flag());
  if (key == "default") return given.store(fill_value, given.number());
  if (key == "naStrings") return given.store(na_strings, given.texts());
  if (key == "sep") return given.store(sep, given.separator());
  if (key == "indSep") return given.store(index_sep, given.separator());
  if (key == "decimal") {
    if (given.text() != "." && given.text() != ",") given.refuse(R"("." or ",")");
    return given.store(decimal, given.text());
  }
  if (key == "encoding") return given.store(encoding, given.text());
  if (key == "dataset") return given.store(dataset, given.text());
  if (key != "description") throw Error("{} is not a known key", in_quotes(key));
  if (value.is_scalar()) description = given.text();
}

void merge_mtd(std::string_view text, FileOptions& options) {
  const Value json = parse_json(text);
  if (json.kind() != Kind::List || json.as<List>().names.size() != json.as<List>().entries.size())
    throw Error("it must hold one JSON object");
  const List& keys = json.as<List>();
  for (Index i = 0; i < keys.size(); ++i) options.set(keys.names[i], keys.entries[i]);
}

std::string mtd_text(const FileOptions& options) {
  std::vector<std::string> lines;
  const auto add = [&](std::string_view key, const auto& value) {
    if (value) lines.push_back(fmt::format("    \"{}\": {}", key, *value));
  };
  const auto add_text = [&](std::string_view key, const std::optional<std::string_view>& text) {
    if (text) add(key, std::optional(json_string(*text)));
  };
  add_text("data_type", name_of(*options.data_type));
  if (options.value_type) add_text("value_type", value_type_names[static_cast<std::size_t>(*options.value_type)]);
  if (options.schema) {
    std::string names;
    for (const ColumnType type : *options.schema) names.append(name_of(type)).append(",");
    add_text("schema", names);
  }
  add("rows", options.rows);
  add("cols", options.cols);
  add("rows_in_block", options.block_size);
  add("cols_in_block", options.block_size);
  add("nnz", options.nnz);
  add_text("format", name_of(*options.format));
  add_text("description", options.description);
  const char* login = std::getenv("USER");
  add_text("author", login ? login : "anonymous");
  add("header", options.header);
  add_text("sep", options.sep);
  if (options.na_strings) {
    std::vector<std::string> texts;
    for (const std::string& text : *options.na_strings) texts.push_back(json_string(text));
    add("naStrings", std::optional(fmt::format("[{}]", fmt::join(texts, ", "))));
  }
  add_text("indSep", options.index_sep);
  add_text("created", fmt::format("{:%Y-%m-%d %H:%M:%S} UTC", fmt::gmtime(std::time(nullptr))));
  return fmt::format("{{\n{}\n}}", fmt::join(lines, ",\n"));
}

}  // namespace hoplop::io
