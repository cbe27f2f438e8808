#include "interpreter/check/data_sets.hpp"

#include <algorithm>

#include "hops/explain.hpp"
#include "hops/ops/file_ops.hpp"
#include "interpreter/check/operators.hpp"
#include "runtime/io/files.hpp"
#include "runtime/io/staging.hpp"
#include "runtime/text/number_text.hpp"
#include "runtime/value/list.hpp"

namespace hoplop::check {
namespace {

namespace fs = std::filesystem;
using hops::Facts;
using Type = Facts::Type;

fs::path identity_of(const std::string& path) {
  std::error_code fault;
  const fs::path whole = fs::absolute(io::without_final_slashes(path), fault),
                 real = fs::weakly_canonical(whole, fault);
  return fault ? whole : real;
}

bool lies_in(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(path, folder).in2 == folder.end();
}

// The texts of a call's arguments, as a key.
std::string spelled_out(std::span<const Value> values) {
  std::string text;
  for (const Value& value : values)
    (text += value.is_scalar()            ? to_text(value)
             : value.kind() == Kind::List ? spelled_out(value.as<List>().entries)
                                          : "") += '\0';
  return text;
}

Facts facts_of_content(const Value& value) {
  Facts facts = Facts::of(value);
  if (value.kind() == Kind::List) facts.sample = {};
  if (value.kind() != Kind::Frame) return facts;
  facts.rows = value.as<Frame>().rows();
  facts.cols = value.as<Frame>().cols();
  return facts;
}

Facts stated_facts(const io::FileOptions& options) {
  const io::DataType type = options.data_type.value_or(io::DataType::Matrix);
  if (type == io::DataType::Scalar || type == io::DataType::List)
    return {.type = type == io::DataType::List ? Type::List : Type::Scalar};
  const Index rows = options.rows.value_or(hops::unknown), cols = options.cols.value_or(hops::unknown);
  if (type == io::DataType::Frame) return {.type = Type::Frame, .rows = rows, .cols = cols};
  return Facts::matrix(rows, cols, static_cast<double>(options.nnz.value_or(hops::unknown)));
}

std::string describe_input(const Facts& facts, std::string_view how) {
  const bool is_frame = facts.type == Type::Frame;
  return fmt::format("{} ({})", is_frame ? "frame " + hops::describe_shape(facts) : hops::describe(facts), how);
}

}  // namespace

// A part of a written folder, a folder of written parts, and a .mtd file are there too, with unknown content.
std::optional<Facts> DataSets::find_written(const fs::path& path) const {
  fs::path other_half = path;
  other_half.extension() == ".mtd" ? other_half.replace_extension() : other_half += ".mtd";
  if (written_.contains(other_half)) return Facts{};
  const auto next = written_.lower_bound(path);
  if (next != written_.end() && lies_in(next->first, path)) return next->first == path ? next->second : Facts{};
  for (fs::path folder = path; folder.has_relative_path();)
    if (written_.contains(folder = folder.parent_path())) return Facts{};
  return std::nullopt;
}

// Small inputs are read whole, which finds every fault in them.
Facts DataSets::inspect(const std::string& path, const io::FileOptions& options) {
  constexpr Index most_stated_rows = Index{1} << 24;  // Even an empty sparse row takes memory.
  io::Overview overview = io::look_at(path, options);
  const auto bytes = static_cast<double>(overview.bytes);
  const bool is_packed = path.ends_with(".gz");
  const double cost = is_packed ? 8 * bytes : bytes;
  if (cost <= bytes_left_to_read_ && overview.options.rows.value_or(0) <= most_stated_rows) {
    bytes_left_to_read_ -= cost;
    const Facts facts = facts_of_content(io::read(path, options));
    inputs_[path] = describe_input(facts, "read whole");
    return facts;
  }
  const bool is_stated = stated_facts(overview.options).has_shape();
  const bool counts = !is_stated && !is_packed && bytes <= bytes_left_to_count_;
  if (counts) bytes_left_to_count_ -= bytes;
  if (!is_packed) overview.options = io::look_into(path, options, counts);
  const Facts facts = stated_facts(overview.options);
  inputs_[path] = describe_input(facts, is_stated           ? "as stated; its cells were not read"
                                        : facts.has_shape() ? "counted; its cells were not read"
                                                            : "too large to read, and no .mtd file gives its size");
  return facts;
}

Facts DataSets::read(const hops::Operator& op, hops::Inputs in) {
  std::optional<std::vector<Value>> values = samples_of(in);
  if (!values) return {};
  const Args args(op.call_names(), *values);
  const std::string& path = args.text(0);
  const io::FileOptions options = hops::read_options(args);
  if (const std::optional<Facts> written = find_written(identity_of(path))) {
    const bool as_written = options.data_type.value_or(io::DataType::Matrix) == io::DataType::Matrix && !options.rows &&
                            !options.cols && !options.header && !options.dataset;
    return as_written && !any_file_may_change_ ? *written : Facts{};
  }
  if (io::is_stream(path)) return {};
  if (any_file_may_change_) {
    inputs_.try_emplace(path, "not checked, since the script may write it first");
    return {};
  }
  const std::string key = spelled_out(*values);
  const auto known = inspected_.find(key);
  return known != inspected_.end() ? known->second : inspected_[key] = inspect(path, options);
}

void DataSets::write(const hops::Operator& op, hops::Inputs in, bool is_certain) {
  if (!in[1].sample.is_string()) return expect_any_write();
  if (std::optional<std::vector<Value>> values = samples_of(in.subspan(1))) {
    values->insert(values->begin(), Value());
    hops::write_options(Args(op.call_names(), *values));
  }
  const std::string& path = in[1].sample.text();
  const fs::path identity = identity_of(path);
  if (!written_.contains(identity)) io::check_writable(path);
  const bool keeps_shape = is_certain && in[0].is_matrix();
  written_[identity] = keeps_shape ? Facts::matrix(in[0].rows, in[0].cols, in[0].nonzeros) : Facts{};
}

}  // namespace hoplop::check
