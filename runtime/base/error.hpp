#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <stdexcept>
#include <utility>

namespace hoplop {

// A place in a script. Only the interpreter knows what the number stands for; lower layers carry it along.
enum class Location : std::uint32_t { Unknown = 0 };

// A mistake in the user's script or data. Kernels throw it without a location, and whoever ran them adds one.
// A broken invariant of ours is a std::logic_error instead.
class Error : public std::runtime_error {
 public:
  template <class... Parts>
  explicit Error(fmt::format_string<Parts...> text, Parts&&... parts)
      : std::runtime_error(fmt::format(text, std::forward<Parts>(parts)...)) {}

  template <class... Parts>
  Error(Location where, fmt::format_string<Parts...> text, Parts&&... parts)
      : std::runtime_error(fmt::format(text, std::forward<Parts>(parts)...)), where_(where) {}

  Location where() const { return where_; }

  // The innermost location wins, so one that is already set stays.
  void locate(Location where) {
    if (where_ == Location::Unknown) where_ = where;
  }

 private:
  Location where_ = Location::Unknown;
};

}  // namespace hoplop
