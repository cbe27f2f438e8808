#include "runtime/base/spill.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <map>
#include <mutex>
#include <thread>

#include "runtime/base/budget.hpp"
#include "runtime/base/heap.hpp"
#include "runtime/base/scratch.hpp"

namespace hoplop {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

std::atomic<std::size_t> bytes_now = 0;
std::atomic<std::size_t> bytes_at_peak = 0;

// Reserved blocks do not help against a failing disk, nor on file systems that never write in place.
void report_bus_error(int /*signal*/) {
  constexpr std::string_view message =
      "hoplop: error: spilled data could not be read or written: the scratch disk is full or has failed\n";
  [[maybe_unused]] const auto written = write(STDERR_FILENO, message.data(), message.size());
  _exit(1);
}

// The files' pages may take most of what the budget leaves; the rest is for those touched until the next look.
bool too_many_pages_are_resident() {
  constexpr double least_window = 48e6;  // Code and MPI's shared memory count as files too.
  const Resident resident = resident_memory();
  return resident.of_files > std::max(least_window, 0.625 * (resident_budget() - resident.anonymous));
}

class SpilledBlocks {
 public:
  static SpilledBlocks& all() {
    static auto* const instance = new SpilledBlocks;  // Never destroyed: the watcher outlives main.
    return *instance;
  }

  void add(Block block) {
    const std::lock_guard lock(mutex_);
    sizes_.emplace(block.data(), block.size());
    bytes_at_peak = std::max<std::size_t>(bytes_at_peak, bytes_now += block.size());
    bytes_now.notify_all();
  }

  void remove(Block block) {
    const std::lock_guard lock(mutex_);
    sizes_.erase(block.data());
    bytes_now -= block.size();
  }

  // The lock keeps an address from being reused meanwhile, as dropping private memory would lose it. It also holds
  // back the workers until their pages are gone.
  void drop_pages_if_due() {
    if (Clock::now() < next_look_.load()) return;
    const std::lock_guard lock(mutex_);
    if (Clock::now() < next_look_.load()) return;
    if (too_many_pages_are_resident())
      for (const auto& [begin, size] : sizes_) madvise(begin, size, MADV_DONTNEED);
    next_look_ = Clock::now() + 100us;
  }

 private:
  SpilledBlocks() {
    std::signal(SIGBUS, report_bus_error);
    std::thread([this] { watch(); }).detach();
  }

  [[noreturn]] void watch() {
    sigset_t signals;
    sigfillset(&signals);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    for (;;) {
      bytes_now.wait(0);
      std::this_thread::sleep_for(1ms);
      drop_pages_if_due();
    }
  }

  std::mutex mutex_;
  std::map<std::byte*, std::size_t> sizes_;
  std::atomic<Clock::time_point> next_look_;
};

void write_all(const io::Descriptor& file, Block block) {
  while (!block.empty()) {
    const auto count = write(file.get(), block.data(), block.size());
    if (count < 0 && errno != EINTR) io::fail_to("write a scratch file in", scratch_folder());
    if (count > 0) block = block.subspan(count);
  }
}

}  // namespace

void spill(Block block, Content content) {
  const HeapUnwatched unwatched;
  SpilledBlocks& spilled = SpilledBlocks::all();
  const io::Descriptor file = make_scratch_file(block.size());
  if (content == Content::Keep) write_all(file, block);
  if (mmap(block.data(), block.size(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file.get(), 0) == MAP_FAILED)
    io::fail_to("map a scratch file in", scratch_folder());
  // Reads 2 MB at a time, and maps them with one fault where the file system can.
  madvise(block.data(), block.size(), MADV_HUGEPAGE);
  spilled.add(block);
}

void forget_spilled(Block block) { SpilledBlocks::all().remove(block); }

std::size_t spilled_bytes() { return bytes_now.load(std::memory_order_relaxed); }
std::size_t peak_spilled_bytes() { return bytes_at_peak; }

void drop_spilled_pages() {
  if (spilled_bytes() > 0) SpilledBlocks::all().drop_pages_if_due();
}

bool BlocksPinned::caller_may_spill() { return count_ == 0 && gettid() == getpid(); }

}  // namespace hoplop
