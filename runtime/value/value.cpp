#include "runtime/value/value.hpp"

#include <array>

#include "runtime/base/error.hpp"

namespace hoplop {

static_assert(sizeof(Value) == 16 && sizeof(Matrix) == sizeof(std::int64_t));

std::string_view describe(Kind kind) {
  constexpr std::array names = {"nothing",  "a boolean", "an integer", "a double",         "a string",
                                "a matrix", "a frame",   "a list",     "an internal value"};
  return names[static_cast<std::size_t>(kind)];
}

std::string describe(const Value& value) {
  if (value.is_matrix()) return fmt::format("a {} matrix", value.matrix().shape());
  return std::string(describe(value.kind()));
}

Value::Value(std::string text) : Value(Text(std::move(text))) {}

void Value::release() {
  if (is_matrix())
    matrix_.~Matrix();
  else
    object_->release();
}

void Value::share(const Value& other) {
  if (is_matrix()) {
    new (&matrix_) Matrix(other.matrix_);
  } else {
    object_ = other.object_;
    object_->retain();
  }
}

// `other` may live inside the object that this value drops, so it is taken out first.
Value& Value::replace(Value& other) {
  Value incoming(std::move(other));
  const Value outgoing(std::move(*this));
  move_from(incoming);
  return *this;
}

}  // namespace hoplop
