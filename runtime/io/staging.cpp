#include "runtime/io/staging.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "runtime/io/ascii.hpp"

namespace hoplop::io {
namespace {

namespace fs = std::filesystem;

// Of the name itself, where that is a link.
std::optional<struct stat> status_of(const std::string& path) {
  struct stat status = {};
  return lstat(path.c_str(), &status) == 0 ? std::optional(status) : std::nullopt;
}

bool is_folder(const std::string& path) {
  const auto status = status_of(path);
  return status && S_ISDIR(status->st_mode);
}

std::string folder_of(const std::string& path) {
  const fs::path folder = fs::path(path).parent_path();
  return folder.empty() ? "." : folder.string();
}

// ".NAME.SUFFIX" in the same folder. Readers of a folder of parts skip such names.
std::string hidden_beside(const std::string& path, std::string_view suffix) {
  constexpr std::size_t longest_name = 200;
  std::string name = fs::path(path).filename();
  if (name.size() > longest_name) name = fmt::format("{:x}", std::hash<std::string>()(name));
  return fs::path(path).replace_filename(fmt::format(".{}.{}", name, suffix));
}

std::string displaced(const std::string& path) { return hidden_beside(path, "replaced"); }

// The hidden name of the .mtd file for `data`, which is or will be at `path`. Renaming the data does not change it.
std::string waiting_mtd(const std::string& path, const std::string& data) {
  const struct stat status = status_of(data).value_or(std::decay_t<struct stat>{});
  return hidden_beside(
      path, fmt::format("waiting-{:x}-{:x}-{:x}", status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec));
}

// Changes take microseconds, so a lock that stays held is some other program's, and no reason to hang.
Descriptor lock_folder_of(const std::string& path, int how) {
  Descriptor folder(open(folder_of(path).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  for (int tries = 0; tries < 2000 && flock(folder.get(), how | LOCK_NB) != 0 && errno == EWOULDBLOCK; ++tries)
    usleep(1000);
  return folder;
}

// Gives what an interrupted change left its proper names.
void finish_interrupted_change(const std::string& path) {
  if (!status_of(path)) std::rename(displaced(path).c_str(), path.c_str());
  if (!status_of(path + ".mtd")) std::rename(waiting_mtd(path, path).c_str(), (path + ".mtd").c_str());
}

void remove_waiting_mtds(const std::string& path) {
  const std::string prefix = fs::path(hidden_beside(path, "waiting-")).filename();
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_of(path), ignored))
    if (const std::string name = entry.path().filename();
        name.starts_with(prefix) && name.find_first_not_of("0123456789abcdef-", prefix.size()) == std::string::npos)
      fs::remove(entry.path(), ignored);
}

bool starts_with_number_and(std::string_view name, std::string_view rest) {
  const std::size_t digits = name.find_first_not_of("0123456789");
  return digits > 0 && digits != std::string_view::npos && name.substr(digits).starts_with(rest);
}

// As SystemDS, Hadoop and Spark name parts, and their side files.
bool is_part_name(std::string_view name) {
  if (name == "_SUCCESS" || (name.starts_with('.') && name.ends_with(".crc"))) return true;
  for (const std::string_view prefix : {"part-", "part-m-", "part-r-"})
    if (name.starts_with(prefix) && name.size() > prefix.size() && is_decimal_digit(name[prefix.size()])) return true;
  return starts_with_number_and(name, "-m-");
}

// The first entry that belongs to no data set, if there is one.
std::optional<std::string> foreign_entry(const std::string& folder, bool may_be_list) {
  std::error_code fault;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, fault)) {
    const std::string path = entry.path();
    const std::string name = entry.path().filename();
    const bool in_list =
        may_be_list && starts_with_number_and(name, "_") && (name.ends_with(".mtd") || status_of(path + ".mtd"));
    if (!in_list && (is_folder(path) || !is_part_name(name))) return path;
    if (is_folder(path))
      if (auto foreign = foreign_entry(path, true)) return foreign;
  }
  if (fault) fail_to("look into", folder, fault.value());
  return std::nullopt;
}

void require_replaceable(const std::string& path) {
  const std::string name = fs::path(path).filename();
  if (name.empty() || name == "." || name == "..") fail_to("write", path, EISDIR);
  if (is_folder(path + ".mtd")) throw Error("cannot write {0}: {0}.mtd is a folder", path);
  if (!is_folder(path)) return;
  if (const auto foreign = foreign_entry(path, status_of(path + ".mtd") || status_of(waiting_mtd(path, path))))
    throw Error("cannot write {}: it is a folder that is not a data set, as it holds {}. Name a file instead", path,
                *foreign);
}

// So that what was private stays private.
void copy_permissions(const std::string& from, const std::string& to) {
  struct stat old = {};
  if (stat(from.c_str(), &old) != 0) return;
  mode_t mode = old.st_mode & 0777;
  if (is_folder(to) && !S_ISDIR(old.st_mode)) mode |= (mode & 0444) >> 2;
  if (!is_folder(to) && S_ISDIR(old.st_mode)) mode &= 0666;
  const auto fresh = status_of(to);
  if (fresh && fresh->st_gid != old.st_gid && chown(to.c_str(), static_cast<uid_t>(-1), old.st_gid) != 0)
    mode &= ~mode_t{070} | (mode & 07) << 3;  // Another group gets no more than anyone had.
  chmod(to.c_str(), mode | (is_folder(to) ? 0700 : 0));
}

}  // namespace

std::string without_final_slashes(std::string path) {
  if (path.empty() || path.find('\0') != std::string::npos) throw Error("{} is not a file name", in_quotes(path));
  while (path.size() > 1 && path.back() == '/') path.pop_back();
  return path;
}

FoundData::FoundData(const std::string& path) : lock_(lock_folder_of(path, LOCK_SH)), data_(path) {
  if (!status_of(path) && status_of(displaced(path))) data_ = displaced(path);
  for (const std::string& candidate : {path + ".mtd", waiting_mtd(path, data_)})
    if (!mtd_ && status_of(candidate)) mtd_ = candidate;
}

bool is_stream(const std::string& path) {
  if (path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || path.starts_with("/proc/")) return true;
  struct stat status = {};
  return stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

void check_writable(const std::string& given_path) {
  const std::string path = without_final_slashes(given_path);
  std::string changed = path;  // The stream, or the folder that would get a new entry.
  if (!is_stream(path)) {
    require_replaceable(path);
    if (!status_of(path) && errno != ENOENT) fail_to("write", path);
    for (changed = folder_of(path); !status_of(changed) && changed != ".";) changed = folder_of(changed);
  }
  if (access(changed.c_str(), W_OK) != 0) fail_to("write", path);
}

StagedOutput::StagedOutput(const std::string& path) : path_(path) {
  require_replaceable(path);
  std::error_code fault;
  fs::create_directories(folder_of(path), fault);
  if (fault) fail_to("write", path, fault.value());
  for (int attempt = 0; !claim(hidden_beside(path, fmt::format("staged{}", attempt)));) ++attempt;
  clear();
}

// Takes a new folder, or one that a killed writer left.
bool StagedOutput::claim(const std::string& stage) {
  const bool is_new = mkdir(stage.c_str(), 0700) == 0;
  if (!is_new && errno != EEXIST) fail_to("write", path_);
  const auto status = status_of(stage);
  if (!status || !S_ISDIR(status->st_mode) || (!is_new && status->st_uid != geteuid())) return false;
  Descriptor lock(open((stage + "/lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!lock && is_new && errno != ENOENT) {
    const int code = errno;
    rmdir(stage.c_str());
    fail_to("write", path_, code);
  }
  // Where the file system has no locks, only a folder made here is known to be free.
  if (!lock || (flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && (errno == EWOULDBLOCK || !is_new))) return false;
  struct stat held = {};
  if (fstat(lock.get(), &held) != 0 || held.st_nlink == 0) return false;
  stage_ = stage;
  follows_killed_writer_ = !is_new;
  lock_ = std::move(lock);
  return true;
}

void StagedOutput::clear() {
  std::error_code ignored;
  for (const char* name : {"/new", "/new.mtd", "/old", "/stale"}) fs::remove_all(stage_ + name, ignored);
}

StagedOutput::~StagedOutput() {
  clear();
  unlink((stage_ + "/lock").c_str());
  lock_ = Descriptor();
  rmdir(stage_.c_str());
}

void StagedOutput::commit() {
  const Descriptor lock = lock_folder_of(path_, LOCK_EX);
  finish_interrupted_change(path_);
  if (follows_killed_writer_) remove_waiting_mtds(path_);
  require_replaceable(path_);
  const std::string mtd = path_ + ".mtd";
  const std::string old_mtd = waiting_mtd(path_, path_);
  const std::string new_mtd = waiting_mtd(path_, data());
  const auto move_if_there = [&](const std::string& from, const std::string& to) {
    if (std::rename(from.c_str(), to.c_str()) == 0 || (errno == ENOENT && from != data())) return;
    const int code = errno;
    finish_interrupted_change(path_);
    for (const std::string& waiting : {old_mtd, new_mtd})
      if (status_of(mtd)) unlink(waiting.c_str());
    fail_to("write", path_, code);
  };
  copy_permissions(path_, data());
  copy_permissions(mtd, data() + ".mtd");
  // SystemDS refuses a file whose checksums are stale.
  for (const char* suffix : {"crc", "mtd.crc"}) unlink(hidden_beside(path_, suffix).c_str());

  move_if_there(displaced(path_), stage_ + "/stale");
  move_if_there(data() + ".mtd", new_mtd);
  move_if_there(mtd, old_mtd);
  if (is_folder(path_) || is_folder(data())) move_if_there(path_, displaced(path_));
  move_if_there(data(), path_);
  move_if_there(new_mtd, mtd);
  move_if_there(displaced(path_), stage_ + "/old");
  unlink(old_mtd.c_str());
}

}  // namespace hoplop::io
