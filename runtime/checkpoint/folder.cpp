#include "runtime/checkpoint/folder.hpp"

#include <fcntl.h>
#include <re2/re2.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <random>

#include "runtime/io/staging.hpp"

namespace hoplop::checkpoint {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view lock_name = "hoplop-checkpoints.lock";

}  // namespace

void check_folder(const std::string& path) { io::check_writable(fs::path(path) / lock_name); }

std::int64_t fresh_id() {
  std::random_device entropy;
  return std::uniform_int_distribution<std::int64_t>()(entropy);
}

std::vector<std::vector<std::string>> names_like(const std::string& folder, const char* pattern) {
  const RE2 expression(pattern);
  std::vector<re2::StringPiece> groups(expression.NumberOfCapturingGroups() + 1);
  std::vector<std::vector<std::string>> found;
  std::error_code fault;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, fault)) {
    const std::string name = entry.path().filename();
    if (expression.Match(name, 0, name.size(), RE2::ANCHOR_BOTH, groups.data(), static_cast<int>(groups.size())))
      found.emplace_back(groups.begin(), groups.end());
  }
  if (fault) io::fail_to("look into", folder, fault.value());
  return found;
}

void sync_path(const std::string& path) {
  const io::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file && fsync(file.get()) != 0 && errno != EINVAL) io::fail_to("write", path);
}

io::OutputFile private_file(const std::string& path) {
  if (!io::Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600))) io::fail_to("write", path);
  return {path, {.shown_name = path, .durable = true}};
}

void write_file(const std::string& path, std::string_view bytes) {
  io::OutputFile file = private_file(path);
  file.write(bytes);
  file.close();
}

Folder::Folder(std::string path) : path_(std::move(path)) {
  while (path_.size() > 1 && path_.ends_with('/')) path_.pop_back();
  std::error_code ignored;
  fs::create_directories(fs::path(path_).parent_path(), ignored);
  // It holds copies of the inputs, which may be private.
  if (mkdir(path_.c_str(), 0700) != 0 && errno != EEXIST) io::fail_to("make the checkpoint folder", path_);
  lock();
}

// A run that was just killed may take a moment to let go. Where the file system has no locks, nothing is refused.
void Folder::lock() {
  constexpr int most_tries = 200, microseconds_between = 10'000;
  for (int tries = 0; tries < most_tries; ++tries) {
    io::Descriptor file(open((fs::path(path_) / lock_name).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    if (!file) io::fail_to("keep checkpoints in", path_);
    struct stat status = {};
    const bool is_free = flock(file.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
    if (is_free && fstat(file.get(), &status) == 0 && status.st_nlink > 0) {
      lock_ = std::move(file);
      return;
    }
    usleep(microseconds_between);
  }
  throw Error("another run keeps its checkpoints in {} right now; give each run a folder of its own", path_);
}

Folder::~Folder() { unlink((fs::path(path_) / lock_name).c_str()); }

std::string Folder::file_of(Index number) const {
  return fs::path(path_) / fmt::format("hoplop-{:08}.checkpoint", number);
}

std::vector<Index> Folder::numbers() const {
  std::vector<Index> numbers;
  for (const auto& name : names_like(path_, R"(hoplop-(\d{8}|[1-9]\d{8,17})\.checkpoint)"))
    numbers.push_back(std::stoll(name[1]));
  std::ranges::sort(numbers, std::greater());
  return numbers;
}

void Folder::commit(Index number, std::string_view bytes) {
  const std::string partial = fs::path(path_) / fmt::format("hoplop-{:016x}.partial", fresh_id());
  write_file(partial, bytes);
  if (std::rename(partial.c_str(), file_of(number).c_str()) != 0) io::fail_to("write", file_of(number));
  sync_path(path_);
}

void Folder::prune(Extent kept, const std::set<std::int64_t>& needed) {
  const std::vector<Index> all = numbers();
  for (auto number = all.rbegin(); number != all.rend(); ++number)
    if ((*number < kept.begin || *number >= kept.end) && unlink(file_of(*number).c_str()) != 0)
      io::fail_to("remove", file_of(*number));
  for (const auto& name : names_like(path_, R"(hoplop-([0-7][0-9a-f]{15})(?:-\d+\.cells|\.partial))"))
    if (!needed.contains(std::stoll(name[1], nullptr, 16))) unlink((fs::path(path_) / name[0]).c_str());
}

}  // namespace hoplop::checkpoint
