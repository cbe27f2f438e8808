#pragma once

#include <filesystem>
#include <map>

#include "hops/ops/table.hpp"
#include "runtime/io/options.hpp"

namespace hoplop::check {

// Checks the calls of read and write. It remembers what the script would write, and writes nothing.
class DataSets {
 public:
  // Both throw the Error that the call would meet.
  hops::Facts read(const hops::Operator& op, hops::Inputs in);
  void write(const hops::Operator& op, hops::Inputs in, bool is_certain);

  // For code that the check cannot follow.
  void expect_any_write() { any_file_may_change_ = true; }

  // A line for each input.
  const std::map<std::string, std::string>& inputs() const { return inputs_; }

 private:
  std::optional<hops::Facts> find_written(const std::filesystem::path& path) const;
  hops::Facts inspect(const std::string& path, const io::FileOptions& options);

  std::map<std::filesystem::path, hops::Facts> written_;
  bool any_file_may_change_ = false;
  std::map<std::string, std::string> inputs_;
  std::map<std::string, hops::Facts> inspected_;  // By the arguments of the call.
  double bytes_left_to_read_ = 128e6;
  double bytes_left_to_count_ = 4e9;
};

}  // namespace hoplop::check
