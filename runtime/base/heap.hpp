#pragma once

#include <cstddef>
#include <utility>

// The heap holds small blocks, strings, lists and all that comes from `new`. None of it can spill, so it is watched:
// after every few megabytes that a thread asks for, the process is measured. Mappings then make way, and a heap that
// would get the process killed throws OutOfMemory instead.
namespace hoplop {

// malloc and free, with that watch.
void* heap_allocate(std::size_t bytes);
void heap_free(void* block, std::size_t bytes);

// Whether the heap has taken so much of the budget that small blocks should come from memory that can spill.
bool heap_is_crowded();

// Call it before throwing for lack of memory: the report needs some too, as for the calls of a deep recursion.
void leave_room_for_error();

// Hands freed memory back to the system, unless that was done a moment ago.
void trim_heap();

// For the allocator's own code, which the watch would enter a second time.
class HeapUnwatched {
 public:
  HeapUnwatched() : was_(std::exchange(is_on_, true)) {}
  HeapUnwatched(const HeapUnwatched&) = delete;
  ~HeapUnwatched() { is_on_ = was_; }

  static bool is_on() { return is_on_; }

 private:
  static inline constinit thread_local bool is_on_ = false;
  bool was_;
};

}  // namespace hoplop
