#pragma once

#include <unistd.h>

#include <cerrno>
#include <string_view>
#include <system_error>
#include <utility>

#include "runtime/base/error.hpp"

namespace hoplop::io {

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  explicit operator bool() const { return number_ >= 0; }
  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

// Throws "cannot VERB NAME: " and the system's reason.
[[noreturn]] inline void fail_to(std::string_view verb, std::string_view name, int code = errno) {
  throw Error("cannot {} {}: {}", verb, name, std::generic_category().message(code));
}

}  // namespace hoplop::io
