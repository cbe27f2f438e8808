#pragma once

#include <atomic>
#include <type_traits>
#include <utility>

namespace hoplop {

// The base of everything that values share. The count lives in the object, which keeps a Value at two words.
class Object {
 public:
  Object() = default;
  Object(const Object& /*unused*/) {}  // A copy starts with no owners of its own.
  Object& operator=(const Object& /*unused*/) { return *this; }
  virtual ~Object() = default;

  void retain() const { owners_.fetch_add(1, std::memory_order_relaxed); }
  void release() const {
    if (has_one_owner() || owners_.fetch_sub(1, std::memory_order_acq_rel) == 1) destroy();
  }
  bool has_one_owner() const { return owners_.load(std::memory_order_acquire) == 1; }

 private:
  void destroy() const;

  mutable std::atomic<int> owners_{1};
};

// An owning pointer to an Object.
template <class T>
class Ref {
 public:
  Ref() = default;
  Ref(const Ref& other) : object_(other.object_) {
    if (object_) object_->retain();
  }
  Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  template <class Derived, class = std::enable_if_t<std::is_base_of_v<T, Derived>>>
  Ref(Ref<Derived> other) : object_(other.detach()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_) object_->release();
  }

  template <class... Arguments>
  static Ref make(Arguments&&... arguments) {
    return adopt(new T(std::forward<Arguments>(arguments)...));
  }
  // Takes over one share that the caller holds.
  static Ref adopt(T* object) {
    Ref result;
    result.object_ = object;
    return result;
  }
  T* detach() { return std::exchange(object_, nullptr); }

  T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }
  explicit operator bool() const { return object_ != nullptr; }

 private:
  T* object_ = nullptr;
};

}  // namespace hoplop
