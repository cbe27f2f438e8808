#include "runtime/base/memory.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <new>
#include <vector>

#include "runtime/base/error.hpp"
#include "runtime/base/parallel.hpp"

namespace hoplop {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::size_t smallest_mapping = huge_page;

double physical_memory() {
  return static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGE_SIZE));
}

double budget = 0.7 * physical_memory();

// Without this, malloc hands mid-sized temporaries back to the kernel and faults them in again on each use.
[[maybe_unused]] const bool malloc_is_tuned =
    mallopt(M_MMAP_THRESHOLD, 2 * smallest_mapping) != 0 && mallopt(M_TRIM_THRESHOLD, 16 * smallest_mapping) != 0;

[[noreturn]] void fail(double bytes) {
  throw Error("out of memory: this needs {} more, and the machine has {}", describe_bytes(bytes),
              describe_bytes(physical_memory()));
}

struct Mapping {
  std::byte* begin = nullptr;
  std::size_t bytes = 0;
  bool fresh = false;  // Untouched, and so all zeros.
};

// Keeps freed mappings for reuse, but never so many that they raise the peak of the process by much.
class MappingPool {
 public:
  Mapping take(std::size_t wanted) {
    const std::size_t bytes = (wanted + huge_page - 1) / huge_page * huge_page;
    const std::lock_guard lock(mutex_);
    Mapping mapping = take_idle(bytes);
    if (!mapping.begin) {
      mapping = map_fresh(bytes);
      // A last huge page that is mostly unused would nearly double a small block.
      madvise(mapping.begin, bytes - wanted > wanted / 8 ? bytes - huge_page : bytes, MADV_HUGEPAGE);
    }
    used_ += mapping.bytes;
    peak_ = std::max(peak_, used_);
    return mapping;
  }

  void give_back(Mapping mapping) {
    const std::lock_guard lock(mutex_);
    used_ -= mapping.bytes;
    idle_bytes_ += mapping.bytes;
    idle_.push_back(mapping);
    if (idle_.size() > most_idle) unmap_oldest();
  }

  std::size_t peak() const { return peak_; }

 private:
  static constexpr std::size_t most_idle = 64;
  static constexpr std::size_t allowance = 16 * huge_page;

  // The tightest fit, cut to size if it is much too large.
  Mapping take_idle(std::size_t bytes) {
    auto best = idle_.end();
    for (auto it = idle_.begin(); it != idle_.end(); ++it)
      if (it->bytes >= bytes && (best == idle_.end() || it->bytes <= best->bytes)) best = it;
    if (best == idle_.end()) return {};
    Mapping mapping = *best;
    if (mapping.bytes - bytes > bytes / 8) {
      *best = {mapping.begin + bytes, mapping.bytes - bytes};
      mapping.bytes = bytes;
    } else {
      idle_.erase(best);
    }
    idle_bytes_ -= mapping.bytes;
    return mapping;
  }

  Mapping map_fresh(std::size_t bytes) {
    while (!idle_.empty() && used_ + idle_bytes_ + bytes > std::max(peak_, used_ + bytes) + allowance) unmap_oldest();
    void* area = mmap(nullptr, bytes + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area == MAP_FAILED) fail(static_cast<double>(bytes));
    auto* start = static_cast<std::byte*>(area);
    const std::size_t lead = -reinterpret_cast<std::uintptr_t>(start) % huge_page;
    if (lead > 0) munmap(start, lead);
    munmap(start + lead + bytes, huge_page - lead);

    return {start + lead, bytes, true};
  }

  void unmap_oldest() {
    munmap(idle_.front().begin, idle_.front().bytes);
    idle_bytes_ -= idle_.front().bytes;
    idle_.erase(idle_.begin());
  }

  std::mutex mutex_;
  std::vector<Mapping> idle_;
  std::size_t idle_bytes_ = 0;
  std::size_t used_ = 0;
  std::size_t peak_ = 0;
};

MappingPool& pool() {
  static auto* const instance = new MappingPool;  // Never destroyed: static values may outlive it.
  return *instance;
}

void clear(std::byte* begin, std::size_t bytes) {
  parallel_for(static_cast<Index>(bytes), huge_page,
               [&](Extent part) { std::memset(begin + part.begin, 0, static_cast<std::size_t>(part.size())); });
}

}  // namespace

Ref<Allocation> Allocation::make(double bytes, Fill fill) {
  static const double most = physical_memory();
  if (bytes > most) fail(bytes);
  const auto size = static_cast<std::size_t>(bytes);
  const bool mapped = size >= smallest_mapping;
  // A small block shares one malloc with its header.
  void* header = std::malloc(sizeof(Allocation) + (mapped ? 0 : cache_line + size + slack));
  if (!header) fail(bytes);
  if (!mapped) {
    std::byte* begin = static_cast<std::byte*>(header) + sizeof(Allocation);
    begin += -reinterpret_cast<std::uintptr_t>(begin) % cache_line;
    if (fill == Fill::Zeros) std::memset(begin, 0, size);
    return Ref<Allocation>::adopt(new (header) Allocation(begin, size, false));
  }
  auto result = Ref<Allocation>::adopt(new (header) Allocation(nullptr, 0, false));
  const Mapping mapping = pool().take(size + slack);
  result->begin_ = mapping.begin;
  result->capacity_ = mapping.bytes - slack;
  result->mapped_ = true;
  if (fill == Fill::Zeros && !mapping.fresh) clear(mapping.begin, size);
  return result;
}

Allocation::~Allocation() {
  if (mapped_) pool().give_back({begin_, capacity_ + slack});
}

void Allocation::operator delete(void* header) { std::free(header); }

double memory_budget() { return budget; }
void set_memory_budget(double bytes) { budget = bytes; }

std::size_t peak_allocated_bytes() { return pool().peak(); }

std::string describe_bytes(double bytes) {
  constexpr std::array units = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
  std::size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) bytes /= 1000;
  return fmt::format("{:.3g} {}", bytes, units[unit]);
}

}  // namespace hoplop
