#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/base/error.hpp"
#include "runtime/value/value.hpp"

namespace hoplop {

// What error messages call an operator and its parameters.
struct CallNames {
  std::string_view name;
  std::vector<std::string_view> parameters;
};

// The arguments of one kernel call, in the order of the signature, with defaults filled in. The typed accessors
// throw an Error that names the operator and the parameter. The kernel owns the values: one that the script no
// longer needs has no other owner, so `take` lets the kernel reuse its memory.
class Args {
 public:
  Args(const CallNames& names, std::span<Value> values) : names_(names), values_(values) {}

  std::string_view name() const { return names_.name; }
  std::size_t size() const { return values_.size(); }
  std::span<Value> values() const { return values_; }
  const Value& operator[](std::size_t i) const { return values_[i]; }
  bool has(std::size_t i) const { return i < size() && !values_[i].is_none(); }
  Value take(std::size_t i) { return std::move(values_[i]); }

  const Matrix& matrix(std::size_t i) const { return expect(i, Kind::Matrix).matrix(); }
  Matrix take_matrix(std::size_t i) {
    expect(i, Kind::Matrix);
    return std::move(take(i).matrix());
  }
  const std::string& text(std::size_t i) const { return expect(i, Kind::String).text(); }
  // A List or a Frame.
  template <class T>
  const T& as(std::size_t i) const {
    return expect(i, T::kind).template as<T>();
  }

  // These three take a boolean, an integer, a double or a 1 x 1 matrix.
  double number(std::size_t i) const { return values_[i].is_number() ? values_[i].number() : lone_cell(i); }
  Index integer(std::size_t i) const {
    return values_[i].kind() == Kind::Int ? values_[i].integer() : truncate_to_integer(number(i));
  }
  bool flag(std::size_t i) const { return number(i) != 0; }

  // Throws "the argument 'P' of F must be <wanted>, but it is <what it is>".
  [[noreturn]] void refuse(std::size_t i, std::string_view wanted) const;

 private:
  const Value& expect(std::size_t i, Kind kind) const {
    if (values_[i].kind() != kind) refuse(i, describe(kind));
    return values_[i];
  }
  double lone_cell(std::size_t i) const;

  const CallNames& names_;
  std::span<Value> values_;
};

using Kernel = Value (*)(Args&);

}  // namespace hoplop
