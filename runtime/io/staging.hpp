#pragma once

#include <optional>
#include <string>

#include "runtime/io/descriptor.hpp"

// Replacing a data set so that, wherever the writer stops, the old or the new one reads back whole.
//
// The new data is written into a hidden folder beside the old. Data and .mtd file cannot change in one step, so
// during the change each .mtd file has a hidden name that holds the identity of the data it describes, and a
// folder that is in the way has a hidden name too. Other programs then see no .mtd file, never a wrong one.
namespace hoplop::io {

// Finds a data set and its .mtd file, also after an interrupted change, and keeps writers from starting one
// while it lives.
class FoundData {
 public:
  explicit FoundData(const std::string& path);

  const std::string& data() const { return data_; }
  const std::optional<std::string>& mtd() const { return mtd_; }

 private:
  Descriptor lock_;
  std::string data_;
  std::optional<std::string> mtd_;
};

// Whether the path is a device or a pipe, such as /dev/stdout, which is written to and never replaced.
bool is_stream(const std::string& path);

// Throws the Error that writing to this path would meet, as far as that can be told without changing anything.
void check_writable(const std::string& path);

class StagedOutput {
 public:
  // Makes missing folders. Throws if the path is a folder that holds anything but a data set.
  explicit StagedOutput(const std::string& path);
  StagedOutput(const StagedOutput&) = delete;
  StagedOutput& operator=(const StagedOutput&) = delete;
  // Removes what was not committed, or what was replaced.
  ~StagedOutput();

  // Where to make the new file or folder, and its .mtd file if it has one.
  std::string data() const { return stage_ + "/new"; }
  void commit();

 private:
  bool claim(const std::string& stage);
  void clear();

  std::string path_;
  std::string stage_;
  Descriptor lock_;  // Tells a writer at work from one that was killed.
  bool follows_killed_writer_ = false;
};

// Without the slashes that may end a folder's name.
std::string without_final_slashes(std::string path);

}  // namespace hoplop::io
