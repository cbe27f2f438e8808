#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/frame/frame.hpp"

namespace hoplop::io {

enum class Format : std::uint8_t { Text, MatrixMarket, Csv, Libsvm, Binary, Hdf5, Npy };
enum class DataType : std::uint8_t { Matrix, Frame, Scalar, List };

// As scripts and .mtd files spell them.
std::string_view name_of(Format format);
std::string_view name_of(DataType type);

constexpr bool is_textual(Format format) { return format <= Format::Libsvm; }
constexpr Index default_block_size = 1000;

// What a call of read or write, and the .mtd file, say about a data set. What neither says is empty.
struct FileOptions {
  // Takes the parameter or key of that name. Throws if it is unknown or invalid, or contradicts an earlier value.
  void set(std::string_view key, const Value& value);

  std::optional<DataType> data_type;
  std::optional<Format> format;
  std::optional<Kind> value_type;
  std::optional<std::vector<ColumnType>> schema;
  std::optional<Index> rows;
  std::optional<Index> cols;
  std::optional<Index> nnz;
  std::optional<Index> block_size;
  std::optional<bool> header;
  std::optional<bool> fill;
  std::optional<bool> sparse;
  std::optional<double> fill_value;
  std::optional<std::vector<std::string>> na_strings;
  std::optional<std::string> sep;
  std::optional<std::string> index_sep;
  std::optional<std::string> decimal;
  std::optional<std::string> encoding;
  std::optional<std::string> dataset;
  std::optional<std::string> description;
};

// Adds what the text of a .mtd file says.
void merge_mtd(std::string_view text, FileOptions& options);
// The text of the .mtd file of a data set with these options.
std::string mtd_text(const FileOptions& options);

}  // namespace hoplop::io
