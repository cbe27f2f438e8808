#pragma once

#include <set>
#include <string>
#include <vector>

#include "runtime/io/descriptor.hpp"
#include "runtime/io/output_file.hpp"

namespace hoplop::checkpoint {

// The folder of -checkpoint, which one run holds at a time. Checkpoints are numbered from 1.
// It removes only files that are named as it names them.
class Folder {
 public:
  // Makes it if it is missing. Throws if another run holds it.
  explicit Folder(std::string path);
  Folder(const Folder&) = delete;
  ~Folder();

  const std::string& path() const { return path_; }
  std::string file_of(Index number) const;
  // The newest first.
  std::vector<Index> numbers() const;

  // Makes a checkpoint's main file appear in one step, and waits until the disk has it.
  void commit(Index number, std::string_view bytes);

  // Removes the checkpoints that are not among `kept`, oldest first, and then the cells that are not in `needed`.
  void prune(Extent kept, const std::set<std::int64_t>& needed);

 private:
  void lock();

  std::string path_;
  io::Descriptor lock_;
};

// Throws if a Folder could not be made there, as far as that can be told without changing anything.
void check_folder(const std::string& path);

// Unlike any that another run has used, even one whose ranks are still writing.
std::int64_t fresh_id();

// The names in a folder that a pattern matches, each as its groups, of which the first is all of it.
std::vector<std::vector<std::string>> names_like(const std::string& folder, const char* pattern);

// Waits until the disk has this file, or the names in this folder.
void sync_path(const std::string& path);

// A file that only its owner can read, since the data may be private. Closing it waits for the disk.
io::OutputFile private_file(const std::string& path);
void write_file(const std::string& path, std::string_view bytes);

}  // namespace hoplop::checkpoint
