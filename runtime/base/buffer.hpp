#pragma once

#include <span>
#include <type_traits>

#include "runtime/base/index.hpp"
#include "runtime/base/memory.hpp"

namespace hoplop {

// An array of plain values in pooled memory. Use it instead of std::vector for anything as large as the data:
// it is not cleared unless asked, and running out of memory is a proper Error. Copies share the elements.
template <class T>
class Buffer {
  static_assert(std::is_trivially_destructible_v<T>);

 public:
  Buffer() = default;
  explicit Buffer(Index size) : Buffer(size, Allocation::Fill::Anything) {}
  static Buffer zeros(Index size) { return Buffer(size, Allocation::Fill::Zeros); }

  Index size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  T& operator[](Index i) { return data_[i]; }
  const T& operator[](Index i) const { return data_[i]; }

  // Some of the elements, shared.
  Buffer slice(Extent part) const {
    Buffer result = *this;
    result.data_ += part.begin;
    result.size_ = part.size();
    return result;
  }

  bool is_shared() const { return memory_ && !memory_->has_one_owner(); }
  // The size that `resize` can reach.
  Index capacity() const {
    return memory_ ? (memory_->end() - reinterpret_cast<const std::byte*>(data_)) / Index{sizeof(T)} : 0;
  }
  // The elements that this buffer keeps alive, which for a slice are more than it shows.
  Index footprint() const { return memory_ ? (memory_->end() - memory_->begin()) / Index{sizeof(T)} : 0; }
  void resize(Index size) { size_ = size; }

 private:
  Buffer(Index size, Allocation::Fill fill)
      : memory_(Allocation::make(static_cast<double>(size) * sizeof(T), fill)),
        data_(reinterpret_cast<T*>(memory_->begin())),
        size_(size) {}

  Ref<Allocation> memory_;
  T* data_ = nullptr;
  Index size_ = 0;
};

}  // namespace hoplop
