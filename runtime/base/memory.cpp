#include "runtime/base/memory.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <mutex>

#include "runtime/base/budget.hpp"
#include "runtime/base/error.hpp"
#include "runtime/base/heap.hpp"
#include "runtime/base/mappings.hpp"
#include "runtime/base/parallel.hpp"

namespace hoplop {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t smallest_mapping = huge_page;

// Where an Allocation lives, and what is needed to free it once it has been destroyed.
struct Header {
  enum class Home : std::uint8_t { Heap, Slab, Mapping };

  alignas(Allocation) std::byte allocation[sizeof(Allocation)];
  std::byte* cells;
  Header* next_free;
  std::uint32_t bytes;  // Of the cells and the slack, unless they are a mapping.
  Home home;
};

class FreeList {
 public:
  int size() const { return size_; }
  void push(Header* header) {
    header->next_free = std::exchange(first_, header);
    ++size_;
  }
  Header* pop() {
    --size_;
    return std::exchange(first_, first_->next_free);
  }

 private:
  Header* first_ = nullptr;
  int size_ = 0;
};

// Each thread keeps a few freed blocks of each of the smallest sizes, in cache lines.
constexpr std::size_t cached_sizes = HOPLOP_SANITIZED ? 0 : 64;
constexpr int most_cached = 16;
constinit thread_local std::array<FreeList, cached_sizes> cached;

Header* new_header(std::size_t more_bytes) try {
  return static_cast<Header*>(heap_allocate(sizeof(Header) + more_bytes));
} catch (const std::bad_alloc& failure) {
  throw Error("{}", message_of(failure));
}

// malloc aligns to 16 bytes.
constexpr std::size_t most_padding = cache_line - 16;

// The cells share one malloc with their header.
Header* from_heap(std::size_t bytes) {
  Header* header = new_header(most_padding + bytes);
  header->cells = reinterpret_cast<std::byte*>(header + 1);
  header->cells += -reinterpret_cast<std::uintptr_t>(header->cells) % cache_line;
  header->bytes = static_cast<std::uint32_t>(bytes);
  header->home = Header::Home::Heap;
  return header;
}

// Once the heap is crowded, small blocks are cut from mappings, which can spill. Freed ones wait for the next of
// their size, of which there are four to each doubling.
class Slabs {
 public:
  // Below this, most of a matrix is its headers.
  static constexpr std::size_t least_bytes = 4 * cache_line;

  Header* take(std::size_t wanted) {
    const std::size_t step = std::bit_floor(wanted) / 4, bytes = (wanted + step - 1) / step * step;
    const std::lock_guard lock(mutex_);
    if (FreeList& list = list_for(bytes); list.size() > 0) return list.pop();
    if (rest_.size() < bytes) rest_ = take_mapping(8 * huge_page).block;
    Header* header = new_header(0);
    header->cells = rest_.data();
    header->bytes = static_cast<std::uint32_t>(bytes);
    header->home = Header::Home::Slab;
    rest_ = rest_.subspan(bytes);
    return header;
  }

  void give_back(Header* header) {
    const std::lock_guard lock(mutex_);
    list_for(header->bytes).push(header);
  }

 private:
  FreeList& list_for(std::size_t bytes) {
    return free_[std::bit_width(bytes)][bytes / (std::bit_floor(bytes) / 4) % 4];
  }

  std::mutex mutex_;
  Block rest_;
  std::array<std::array<FreeList, 4>, std::bit_width(2 * smallest_mapping)> free_;
};

constinit Slabs slabs;

[[gnu::noinline]] Header* new_small_block(std::size_t bytes) {
  return heap_is_crowded() && bytes >= Slabs::least_bytes ? slabs.take(bytes) : from_heap(bytes);
}

void clear(std::byte* begin, std::size_t bytes) {
  parallel_for(static_cast<Index>(bytes), huge_page,
               [&](Extent part) { std::memset(begin + part.begin, 0, static_cast<std::size_t>(part.size())); });
}

}  // namespace

Ref<Allocation> Allocation::make(double bytes, Fill fill) {
  if (bytes < smallest_mapping) [[likely]] {
    const auto size = static_cast<std::size_t>(static_cast<Index>(bytes));
    // The sanitizer is to see a read that goes even one byte past the slack.
    const std::size_t lines = (size + slack + cache_line - 1) / cache_line;
    Header* header = lines < cached_sizes && cached[lines].size() > 0
                         ? cached[lines].pop()
                         : new_small_block(HOPLOP_SANITIZED ? size + slack : lines * cache_line);
    if (fill == Fill::Zeros) std::memset(header->cells, 0, size);
    return Ref<Allocation>::adopt(new (header->allocation) Allocation(header->cells, size, false));
  }
  Header* header = new_header(0);
  header->home = Header::Home::Mapping;
  auto result = Ref<Allocation>::adopt(new (header->allocation) Allocation(nullptr, 0, false));
  const Mapping mapping = take_mapping(bytes + slack);
  result->begin_ = mapping.block.data();
  result->capacity_ = mapping.block.size() - slack;
  result->mapped_ = true;
  if (fill == Fill::Zeros && !mapping.fresh) clear(result->begin_, static_cast<std::size_t>(bytes));
  return result;
}

Allocation::~Allocation() {
  if (mapped_) give_back_mapping(begin_);
}

void Allocation::operator delete(void* allocation) {
  auto* header = static_cast<Header*>(allocation);
  if (header->home == Header::Home::Mapping) return heap_free(header, sizeof(Header));
  if (header->home == Header::Home::Slab) return slabs.give_back(header);
  const std::size_t lines = header->bytes / cache_line;
  if (lines < cached_sizes && cached[lines].size() < most_cached) return cached[lines].push(header);
  heap_free(header, sizeof(Header) + most_padding + header->bytes);
}

}  // namespace hoplop
