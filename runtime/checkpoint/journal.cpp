#include "runtime/checkpoint/journal.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "runtime/checkpoint/folder.hpp"
#include "runtime/io/staging.hpp"

namespace hoplop::checkpoint {
namespace {

namespace fs = std::filesystem;

// The epoch, the job, and the checksum of the path. A folder has a suffix while it is not whole.
constexpr const char* kept_pattern = R"(hoplop-(\d{1,18})-([0-9a-f]{16})-[0-9a-f]{16}\.replaced(-partial)?)";

std::string hex(Checksum number) { return fmt::format("{:016x}", static_cast<std::uint64_t>(number)); }

// One spelling for each data set. It is relative inside the working directory, so that this may move with its files.
std::string normal_path(const std::string& path) {
  std::error_code ignored;
  const fs::path given = fs::absolute(path, ignored);
  const fs::path whole = fs::weakly_canonical(given.parent_path(), ignored) / given.filename();
  const fs::path inside = whole.lexically_relative(fs::current_path(ignored));
  return inside.empty() || *inside.begin() == ".." ? whole : inside;
}

// The files of a data set, by what their names add to its path.
std::map<std::string, std::string> files_of(const std::string& path) {
  const io::FoundData found(path);
  std::map<std::string, std::string> files;
  std::error_code ignored;
  if (found.mtd()) files[".mtd"] = *found.mtd();
  if (fs::is_regular_file(found.data(), ignored)) files[""] = found.data();
  for (fs::recursive_directory_iterator entry(found.data(), ignored), end; entry != end; entry.increment(ignored))
    if (entry->is_regular_file(ignored)) files[entry->path().string().substr(found.data().size())] = entry->path();
  return files;
}

Stamp stamp_of(const std::string& path) {
  Stamp stamp;
  for (const auto& [name, file] : files_of(path)) {
    struct stat status = {};
    stat(file.c_str(), &status);
    stamp.bytes += status.st_size;
    stamp.times = checksum_of(
        fmt::format("{} {} {} {}", name, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec), stamp.times);
  }
  return stamp;
}

std::string text_of(const Stamp& stamp) { return hex(stamp.times) + '\n'; }

Checksum content_of(const std::string& path) {
  constexpr Index step = Index{1} << 18;
  Checksum sum = 0;
  for (const auto& [name, file] : files_of(path)) {
    const io::InputFile input(file);
    sum = checksum_of(name, sum);
    for (Index at = 0; at < input.size(); at += step) sum = checksum_of(input.text({at, at + step}), sum);
  }
  return sum;
}

// A write never changes a file in place, so a second name for it is as good as a copy.
void duplicate(const std::string& path, const std::string& to) {
  for (const auto& [name, file] : files_of(path)) {
    const fs::path copy = to + name;
    std::error_code fault;
    fs::create_directories(copy.parent_path(), fault);
    if (!fault) fs::create_hard_link(fs::canonical(file, fault), copy, fault);
    if (fault && fs::copy_file(file, copy, fault)) fs::last_write_time(copy, fs::last_write_time(file, fault), fault);
    if (fault) io::fail_to("keep a copy of", file, fault.value());
    sync_path(copy);
  }
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) fs::create_directories(to, ignored);  // An empty list has no file.
}

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

// A line for each data set that the script has put in the place of the kept one. Only these may be rolled back, so
// each is on the disk before its data set appears.
std::string successors_in(const std::string& kept) { return kept + "/successors"; }

void add_successor(const std::string& kept, const Stamp& stamp) {
  io::OutputFile file = private_file(successors_in(kept));
  std::error_code fault;
  const auto end = static_cast<Index>(fs::file_size(file.path(), fault));
  if (fault) io::fail_to("write", file.path(), fault.value());
  file.seek(end);
  file.write(text_of(stamp));
  file.close();
}

}  // namespace

// A folder with a data set as it was before the script replaced it.
struct Journal::Kept {
  Index epoch;
  std::string folder;
  std::string path;

  std::string data() const { return folder + "/data"; }
  bool is_followed_by(const Stamp& stamp) const {
    return contents_of(successors_in(folder)).find(text_of(stamp)) != std::string::npos;
  }
};

Journal* journal() { return static_cast<Journal*>(io::file_observer); }

Journal::Journal(std::string folder, Checksum job) : folder_(std::move(folder)), job_(job) { io::file_observer = this; }

Journal::~Journal() { io::file_observer = nullptr; }

std::string Journal::folder_for(const std::string& path) const {
  return fmt::format("{}/hoplop-{}-{}-{}.replaced", folder_, epoch_, hex(job_), hex(checksum_of(path)));
}

void Journal::before_read(const std::string& path) {
  const std::string name = normal_path(path);
  const Stamp stamp = stamp_of(name);
  const std::lock_guard lock(mutex_);
  if (SavedInput& input = inputs_[name]; input.stamp != stamp) input = {stamp};
}

void Journal::before_replace(const std::string& path, const std::string& staged) {
  const std::string name = normal_path(path);
  const std::lock_guard lock(mutex_);
  written_.insert(name);
  if (!inputs_.contains(name)) return;
  const std::string kept = folder_for(name), partial = kept + "-partial";
  if (exists(kept)) return add_successor(kept, stamp_of(staged));
  if (!exists(name)) return;
  if (mkdir(partial.c_str(), 0700) != 0 && errno != EEXIST) io::fail_to("write", partial);
  duplicate(name, partial + "/data");
  write_file(partial + "/path", name);
  add_successor(partial, stamp_of(staged));
  sync_path(partial);
  if (std::rename(partial.c_str(), kept.c_str()) != 0) io::fail_to("write", kept);
  sync_path(folder_);
}

void Journal::after_replace(const std::string& path) {
  const std::string name = normal_path(path);
  const std::lock_guard lock(mutex_);
  if (inputs_.contains(name)) inputs_[name] = {stamp_of(name)};
}

void Journal::sync_written() {
  std::set<std::string> folders;
  for (const std::string& path : written_) {
    for (const auto& [name, file] : files_of(path)) {
      sync_path(file);
      folders.insert(fs::absolute(file).parent_path());
    }
  }
  std::ranges::for_each(folders, sync_path);
  written_.clear();
}

const SavedInputs& Journal::settle() {
  sync_written();
  // With its checksum, an input is known again after it was copied to another disk. That must not take long.
  Index bytes_to_spare = Index{256} << 20;
  for (auto& [path, input] : inputs_) {
    if (input.content || input.stamp.bytes > bytes_to_spare) continue;
    if (stamp_of(path) != input.stamp) continue;
    bytes_to_spare -= input.stamp.bytes;
    input.content = content_of(path);
  }
  return inputs_;
}

void Journal::keep_epochs(Extent kept) const {
  auto names = names_like(folder_, kept_pattern);
  // The newest go first, and each in one step, so that what a kill leaves still leads back to a checkpoint.
  std::ranges::sort(names, std::greater(), [](const auto& name) { return std::stoll(name[1]); });
  for (const auto& name : names) {
    const Index epoch = std::stoll(name[1]);
    if (name[2] == hex(job_) && name[3].empty() && epoch >= kept.begin && epoch < kept.end) continue;
    const std::string folder = fs::path(folder_) / name[0], partial = name[3].empty() ? folder + "-partial" : folder;
    std::error_code ignored;
    if (partial != folder) fs::remove_all(partial, ignored);
    fs::rename(folder, partial, ignored);
    fs::remove_all(partial, ignored);
  }
}

// Oldest first.
std::vector<Journal::Kept> Journal::kept_since(Index number) const {
  std::vector<Kept> all;
  for (const auto& name : names_like(folder_, kept_pattern)) {
    const std::string folder = fs::path(folder_) / name[0];
    if (name[2] == hex(job_) && name[3].empty() && std::stoll(name[1]) >= number)
      all.push_back({std::stoll(name[1]), folder, contents_of(folder + "/path")});
  }
  std::ranges::sort(all, {}, &Kept::epoch);
  return all;
}

std::optional<std::string> Journal::changed_input(Index number, const SavedInputs& inputs) const {
  std::map<std::string, bool> is_explained;
  for (const Kept& kept : kept_since(number)) {
    const Stamp now = stamp_of(kept.path);
    const bool is_oldest = !is_explained.contains(kept.path);
    is_explained[kept.path] |= (is_oldest && now == stamp_of(kept.data())) || kept.is_followed_by(now);
  }
  for (const auto& [path, explained] : is_explained)
    if (!explained) return path;
  for (const auto& [path, input] : inputs) {
    if (is_explained.contains(path)) continue;
    const Stamp now = stamp_of(path);
    if (now != input.stamp && (now.bytes != input.stamp.bytes || !input.content || input.content != content_of(path)))
      return path;
  }
  return std::nullopt;
}

std::vector<std::string> Journal::go_back_to(Index number, SavedInputs inputs) {
  std::set<std::string> seen;
  std::vector<std::string> restored;
  for (const Kept& kept : kept_since(number)) {
    if (!seen.insert(kept.path).second || stamp_of(kept.path) == stamp_of(kept.data())) continue;
    io::StagedOutput staged(kept.path);
    duplicate(kept.data(), staged.data());
    staged.commit();
    restored.push_back(kept.path);
  }
  inputs_ = std::move(inputs);
  epoch_ = number;
  keep_epochs({0, number});
  return restored;
}

std::string Journal::brief_for_rank() const {
  io::OutputPiece bytes;
  Encoder to(bytes);
  to.text(folder_);
  to.integer(job_);
  to.integer(epoch_);
  encode_inputs(to, inputs_);
  return std::string(bytes.bytes());
}

Journal::Journal(std::string_view brief) : Journal("", 0) {
  Decoder from(brief, "a journal");
  folder_ = from.text();
  job_ = from.integer();
  epoch_ = from.integer();
  inputs_ = briefed_ = decode_inputs(from);
}

std::string Journal::report_to_driver() {
  sync_written();
  std::erase_if(inputs_, [&](const auto& entry) {
    const auto before = briefed_.find(entry.first);
    return before != briefed_.end() && before->second == entry.second;
  });
  io::OutputPiece bytes;
  Encoder to(bytes);
  encode_inputs(to, inputs_);
  return std::string(bytes.bytes());
}

void Journal::take_in(std::string_view report) {
  Decoder from(report, "a journal");
  for (const auto& [path, input] : decode_inputs(from)) inputs_[path] = input;
}

}  // namespace hoplop::checkpoint
