#pragma once

#include <cstddef>
#include <string>

#include "runtime/base/ref.hpp"

namespace hoplop {

// A block of raw memory, aligned to a cache line. Large blocks come from a pool of huge pages, because
// touching fresh pages costs several times as much as writing to used ones.
class Allocation final : public Object {
 public:
  // This many bytes past the end may be read, so that SIMD loops need no masked loads.
  static constexpr std::size_t slack = 64;

  enum class Fill { Anything, Zeros };

  // Throws an Error that names the size if the memory is not to be had.
  static Ref<Allocation> make(double bytes, Fill fill);
  ~Allocation() override;
  static void operator delete(void* header);

  std::byte* begin() const { return begin_; }
  std::byte* end() const { return begin_ + capacity_; }

 private:
  Allocation(std::byte* begin, std::size_t capacity, bool mapped)
      : begin_(begin), capacity_(capacity), mapped_(mapped) {}

  std::byte* begin_;
  std::size_t capacity_;
  bool mapped_;
};

// The bytes that this process may fill with data.
double memory_budget();
void set_memory_budget(double bytes);

// The most bytes that large blocks have held at once.
std::size_t peak_allocated_bytes();

// For messages: "1.5 GB".
std::string describe_bytes(double bytes);

}  // namespace hoplop
