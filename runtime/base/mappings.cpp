#include "runtime/base/mappings.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "runtime/base/budget.hpp"
#include "runtime/base/heap.hpp"
#include "runtime/base/scratch.hpp"

namespace hoplop {
namespace {

// Once something has spilled, a part of the budget is left for the pages that stream by. Where nothing can be moved
// out of the way, as in a parfor, temporaries may take half of that.
constexpr double share_beside_files = 0.75;
constexpr double share_when_pinned = 0.875;

// Addresses aligned to a huge page, with no memory behind them yet. Empty if the system refuses.
Block reserve_addresses(std::size_t bytes) {
  void* area = mmap(nullptr, bytes + huge_page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (area == MAP_FAILED) return {};
  auto* start = static_cast<std::byte*>(area);
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(start) % huge_page;
  if (lead > 0) munmap(start, lead);
  munmap(start + lead + bytes, huge_page - lead);
  return {start + lead, bytes};
}

void unmap(Block block) { munmap(block.data(), block.size()); }

bool back_with_memory(Block block, std::size_t wanted) {
  if (mprotect(block.data(), block.size(), PROT_READ | PROT_WRITE) != 0) return false;
  // A last huge page that is mostly unused would nearly double a small block.
  madvise(block.data(), block.size() - (block.size() - wanted > wanted / 8 ? huge_page : 0), MADV_HUGEPAGE);
  return true;
}

// A user who has set no budget would wonder why the run has become slow.
void note_first_spill() {
  static bool noted = false;
  if (budget_is_set() || std::exchange(noted, true)) return;
  std::fputs(fmt::format("hoplop: note: the data has outgrown the memory budget of {}, and spills to {}\n",
                         describe_bytes(resident_budget()), scratch_folder())
                 .c_str(),
             stderr);
}

// Keeps freed mappings for reuse, but never so many that they raise the peak of the process by much.
class MappingPool {
 public:
  Mapping take(double wanted) {
    const HeapUnwatched unwatched;
    const std::lock_guard lock(mutex_);
    if (wanted > 0x1p62) fail(wanted);
    const auto exact = static_cast<std::size_t>(wanted);
    const std::size_t bytes = (exact + huge_page - 1) / huge_page * huge_page;
    const Block idle = take_idle(bytes);
    if (idle.empty()) return {map_fresh(bytes, exact), true};
    lend(idle, false);
    return {idle};
  }

  void give_back(std::byte* begin) {
    const HeapUnwatched unwatched;
    std::unique_lock lock(mutex_);
    const Loan loan = loans_.extract(begin).mapped();
    if (loan.is_spilled) {
      // Not kept: the system would write its dead pages to the disk, and read them back to have them overwritten.
      lock.unlock();
      forget_spilled(loan.block);
      return unmap(loan.block);
    }
    used_ -= loan.block.size();
    idle_bytes_ += loan.block.size();
    idle_.push_back(loan.block);
    if (idle_.size() > most_idle) unmap_oldest();
  }

  double make_room_for_heap(double more_bytes) {
    const std::lock_guard lock(mutex_);
    const double heap = heap_bytes();
    try {
      if (!fits(heap + more_bytes, spilled_bytes() > 0 ? share_beside_files : 1)) spill_oldest(heap + more_bytes);
    } catch (const Error&) {
      // The heap may grow all the same. The next mapping reports the fault.
    }
    return heap;
  }

  void unmap_idle() {
    const std::lock_guard lock(mutex_);
    while (!idle_.empty()) unmap_oldest();
  }

  std::size_t peak() const { return peak_; }

 private:
  static constexpr std::size_t most_idle = 64;
  static constexpr std::size_t allowance = 16 * huge_page;

  struct Loan {
    Block block;
    std::uint64_t serial;
    bool is_spilled;
  };

  double heap_bytes() const {
    return std::max(0.0, resident_memory().anonymous - static_cast<double>(used_ + idle_bytes_));
  }

  [[noreturn]] void fail(double needed, std::string_view more = {}) const {
    leave_room_for_error();
    throw Error("{}{}", describe_shortage(needed, heap_bytes() + static_cast<double>(used_ + spilled_bytes())), more);
  }

  void lend(Block block, bool is_spilled) {
    loans_.emplace(block.data(), Loan{block, ++serial_, is_spilled});
    if (!is_spilled) peak_ = std::max(peak_, used_ += block.size());
  }

  // The tightest fit, cut to size if it is much too large.
  Block take_idle(std::size_t bytes) {
    auto best = idle_.end();
    for (auto it = idle_.begin(); it != idle_.end(); ++it)
      if (it->size() >= bytes && (best == idle_.end() || it->size() <= best->size())) best = it;
    if (best == idle_.end()) return {};
    Block block = *best;
    if (block.size() - bytes > bytes / 8) {
      *best = block.subspan(bytes);
      block = block.first(bytes);
    } else {
      idle_.erase(best);
    }
    idle_bytes_ -= block.size();
    return block;
  }

  Block map_fresh(std::size_t bytes, std::size_t exact) {
    while (!idle_.empty() && used_ + idle_bytes_ + bytes > std::max(peak_, used_ + bytes) + allowance) unmap_oldest();
    Block block = reserve_addresses(bytes);
    for (; block.empty() && !idle_.empty(); block = reserve_addresses(bytes)) unmap_oldest();
    if (block.empty()) fail(static_cast<double>(exact));
    try {
      const bool is_spilled = spill_for(block);
      if (!is_spilled && !back_with_memory(block, exact)) fail(static_cast<double>(exact));
      lend(block, is_spilled);
      return block;
    } catch (...) {
      unmap(block);
      throw;
    }
  }

  // Makes room for a new block, or else spills the block itself and says so.
  bool spill_for(Block block) {
    const auto bytes = static_cast<double>(block.size());
    const double share = BlocksPinned::caller_may_spill() ? share_beside_files : share_when_pinned;
    if (fits(heap_bytes() + bytes, spilled_bytes() > 0 ? share : 1)) return false;
    trim_heap();
    const double heap = heap_bytes();
    if (fits(heap + bytes, spilled_bytes() > 0 ? share : 1)) return false;
    try {
      // Older blocks make way, if that can be enough.
      if (heap + bytes <= share_beside_files * resident_budget() && spill_oldest(heap + bytes)) return false;
      spill(block, Content::Zeros);
      note_first_spill();
    } catch (const Error& reason) {
      if (budget_is_set() || !is_safely_resident(heap + static_cast<double>(used_) + bytes))
        fail(bytes, fmt::format("; the budget is {}, and {}", describe_bytes(resident_budget()), reason.what()));
      return false;
    }
    make_room_for_pages(heap);
    return true;
  }

  void make_room_for_pages(double heap) {
    try {
      spill_oldest(heap);
    } catch (const Error&) {
      // The pages then stream through a narrower window.
    }
  }

  // Whether so many bytes and the mappings in memory stay within a share of the budget, if need be without idle ones.
  bool fits(double others, double share) {
    const double room = share * resident_budget() - others;
    while (!idle_.empty() && static_cast<double>(used_ + idle_bytes_) > room) unmap_oldest();
    return static_cast<double>(used_) <= room;
  }

  // Age stands in for coldness. A mistake costs little, because the system keeps the pages of a file that is in use.
  bool spill_oldest(double others) {
    if (!BlocksPinned::caller_may_spill()) return false;
    std::vector<Loan*> in_memory;
    for (auto& [begin, loan] : loans_)
      if (!loan.is_spilled) in_memory.push_back(&loan);
    std::ranges::sort(in_memory, {}, &Loan::serial);
    for (Loan* loan : in_memory) {
      if (fits(others, share_beside_files)) break;
      spill(loan->block, Content::Keep);
      note_first_spill();
      loan->is_spilled = true;
      used_ -= loan->block.size();
    }
    return fits(others, share_beside_files);
  }

  void unmap_oldest() {
    unmap(idle_.front());
    idle_bytes_ -= idle_.front().size();
    idle_.erase(idle_.begin());
  }

  std::mutex mutex_;
  std::unordered_map<std::byte*, Loan> loans_;
  std::vector<Block> idle_;
  std::uint64_t serial_ = 0;
  // These three count memory, not files.
  std::size_t idle_bytes_ = 0;
  std::size_t used_ = 0;
  std::size_t peak_ = 0;
};

MappingPool& pool() {
  const HeapUnwatched unwatched;
  static auto* const instance = new MappingPool;  // Never destroyed: static values may outlive it.
  return *instance;
}

}  // namespace

Mapping take_mapping(double bytes) { return pool().take(bytes); }
void give_back_mapping(std::byte* begin) { pool().give_back(begin); }
void unmap_idle_mappings() { pool().unmap_idle(); }
double make_room_for_heap(double more_bytes) { return pool().make_room_for_heap(more_bytes); }
std::size_t peak_allocated_bytes() { return pool().peak(); }

}  // namespace hoplop
