#pragma once

#include <atomic>
#include <cstddef>
#include <span>

// Data beyond the budget lies in scratch files that are mapped where kernels expect memory, so every kernel works out
// of core as it is. The pages that they touch are dropped behind them; the system keeps what it has room for.
namespace hoplop {

using Block = std::span<std::byte>;

// Puts a scratch file in the place of a page-aligned block of memory. It starts with the block's content, or with
// zeros. The message of an Error is a clause that says why not, and the block is then as it was.
enum class Content { Keep, Zeros };
void spill(Block block, Content content);
// Must come before a spilled block is unmapped.
void forget_spilled(Block block);

// The bytes in scratch files: now, and the most at once.
std::size_t spilled_bytes();
std::size_t peak_spilled_bytes();

// Drops the pages of spilled blocks if too many are resident. A watcher thread does so too, but on a busy machine it
// may come late, so the workers call this between their tasks.
void drop_spilled_pages();

// A write while a block is being spilled would be lost. So only the main thread spills blocks that are in use, and it
// does not while one of these lives. Hold one for as long as another thread, or a device, may write to any Buffer.
class BlocksPinned {
 public:
  BlocksPinned() { ++count_; }
  BlocksPinned(const BlocksPinned&) = delete;
  ~BlocksPinned() { --count_; }

  static bool caller_may_spill();

 private:
  static inline std::atomic<int> count_ = 0;
};

}  // namespace hoplop
