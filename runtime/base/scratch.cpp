#include "runtime/base/scratch.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>
#include <cstdlib>

#include "runtime/base/memory.hpp"

namespace hoplop {
namespace {

std::string chosen_folder;

// Files on tmpfs are memory themselves.
bool is_writable_disk(const char* folder) {
  struct statfs system = {};
  return folder && statfs(folder, &system) == 0 && system.f_type != TMPFS_MAGIC && system.f_type != RAMFS_MAGIC &&
         access(folder, W_OK | X_OK) == 0;
}

const char* default_folder() {
  for (const char* folder : std::initializer_list<const char*>{std::getenv("TMPDIR"), "/tmp", "/var/tmp"})
    if (is_writable_disk(folder)) return folder;
  return nullptr;
}

}  // namespace

void set_scratch_folder(std::string folder) { chosen_folder = std::move(folder); }

void check_scratch_folder() {
  if (chosen_folder.empty() || !scratch_folder()) return;
  if (!open_nameless_file(scratch_folder())) io::fail_to("make a file in the -scratch folder", chosen_folder);
  if (!is_writable_disk(scratch_folder()))
    throw Error("-scratch needs a folder on a disk, but the files in {} lie in memory", chosen_folder);
}

const char* scratch_folder() {
  if (!chosen_folder.empty()) return chosen_folder == "none" ? nullptr : chosen_folder.c_str();
  static const char* const folder = default_folder();
  return folder;
}

double scratch_room() {
  struct statfs system = {};
  if (!scratch_folder() || statfs(scratch_folder(), &system) != 0) return 0;
  const auto bytes = [&](auto blocks) { return static_cast<double>(blocks) * static_cast<double>(system.f_frsize); };
  const double reserve = std::min(bytes(system.f_blocks) / 20, 1e9);
  return std::max(0.0, bytes(system.f_bavail) - reserve);
}

io::Descriptor open_nameless_file(const char* folder) {
  io::Descriptor file(open(folder, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600));
  if (file || errno != EOPNOTSUPP) return file;
  // As on NFS.
  std::string path = fmt::format("{}/hoplop-XXXXXX", folder);
  file = io::Descriptor(mkostemp(path.data(), O_CLOEXEC));
  if (file) unlink(path.c_str());
  return file;
}

io::Descriptor make_scratch_file(std::size_t bytes) {
  const char* folder = scratch_folder();
  if (!folder) throw Error("there is no disk to spill to (-scratch names a folder)");
  if (const double room = scratch_room(); static_cast<double>(bytes) > room)
    throw Error("the scratch folder {} has room for {} (-scratch names another)", folder, describe_bytes(room));
  io::Descriptor file = open_nameless_file(folder);
  int fault = file ? EINTR : errno;
  while (file && fault == EINTR) fault = posix_fallocate(file.get(), 0, static_cast<off_t>(bytes));
  if (fault != 0) io::fail_to("make a scratch file in", folder, fault);
  return file;
}

}  // namespace hoplop
