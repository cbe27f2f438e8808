#pragma once

#include <cstdint>
#include <new>
#include <string>
#include <string_view>
#include <utility>

#include "runtime/base/ref.hpp"
#include "runtime/matrix/matrix.hpp"

namespace hoplop {

// None is an unset variable or an argument that was left out. Internal objects are never seen by a script.
enum class Kind : std::uint8_t { None, Bool, Int, Double, String, Matrix, Frame, List, Internal };

constexpr bool is_number(Kind kind) { return kind >= Kind::Bool && kind <= Kind::Double; }
constexpr bool is_scalar(Kind kind) { return kind >= Kind::Bool && kind <= Kind::String; }

// For messages: "a matrix", "an integer".
std::string_view describe(Kind kind);

// Anything a variable can hold. Numbers are stored inline; the rest is shared and copied on write.
// The accessors do not check the kind: kernels go through Args, which does.
class Value {
 public:
  Value() : integer_(0) {}
  Value(bool truth) : kind_(Kind::Bool), integer_(truth) {}
  Value(std::int64_t integer) : kind_(Kind::Int), integer_(integer) {}
  Value(int integer) : Value(std::int64_t{integer}) {}
  Value(double real) : kind_(Kind::Double), real_(real) {}
  Value(std::string text);
  Value(const char* text) : Value(std::string(text)) {}
  Value(Matrix matrix) : kind_(Kind::Matrix), matrix_(std::move(matrix)) {}
  // A list, a frame or an internal object: any Object that names its Kind as `T::kind`.
  template <class T, Kind kind = T::kind>
  Value(T object) : kind_(kind), object_(new T(std::move(object))) {}

  Value(const Value& other) { copy_from(other); }
  Value(Value&& other) noexcept { move_from(other); }
  Value& operator=(const Value& other) { return *this = Value(other); }
  Value& operator=(Value&& other) noexcept {
    if (is_shared_kind()) return replace(other);
    move_from(other);
    return *this;
  }
  ~Value() {
    if (is_shared_kind()) release();
  }

  // As assigning a Value, with less code in the interpreter's inner loop.
  template <class Number>
  void set_number(Number number) {
    if (is_shared_kind()) [[unlikely]]
      release();
    new (this) Value(number);
  }

  Kind kind() const { return kind_; }
  bool is_none() const { return kind_ == Kind::None; }
  bool is_number() const { return hoplop::is_number(kind_); }
  bool is_scalar() const { return hoplop::is_scalar(kind_); }
  bool is_string() const { return kind_ == Kind::String; }
  bool is_matrix() const { return kind_ == Kind::Matrix; }

  bool truth() const { return integer_ != 0; }
  // Of an Int, or of a Bool as 0 or 1.
  std::int64_t integer() const { return integer_; }
  double real() const { return real_; }
  // Of a Bool, an Int or a Double.
  double number() const { return kind_ == Kind::Double ? real_ : static_cast<double>(integer_); }
  const std::string& text() const { return static_cast<const Text*>(object_)->text; }
  const Matrix& matrix() const { return matrix_; }
  Matrix& matrix() { return matrix_; }

  template <class T>
  const T& as() const {
    return *static_cast<const T*>(object_);
  }
  // Copies the object first if another value shares it.
  template <class T>
  T& as_mutable() {
    if (!object_->has_one_owner()) *this = Value(T(as<T>()));
    return *static_cast<T*>(object_);
  }
  std::string& mutable_text() { return as_mutable<Text>().text; }

 private:
  struct Text final : Object {
    static constexpr Kind kind = Kind::String;
    explicit Text(std::string characters) : text(std::move(characters)) {}
    std::string text;
  };

  bool is_shared_kind() const { return kind_ >= Kind::String; }
  void release();
  void share(const Value& other);
  Value& replace(Value& other);

  void copy_from(const Value& other) {
    kind_ = other.kind_;
    if (is_shared_kind()) return share(other);
    copy_bits(other);
  }
  // Every member of the union is one word that may be moved as it is.
  void copy_bits(const Value& other) { __builtin_memcpy(&integer_, &other.integer_, sizeof integer_); }
  void move_from(Value& other) {
    copy_bits(other);
    kind_ = std::exchange(other.kind_, Kind::None);
  }

  Kind kind_ = Kind::None;
  union {
    std::int64_t integer_;
    double real_;
    Matrix matrix_;
    Object* object_;
  };
};

// For messages: "a 3 x 4 matrix", "a string".
std::string describe(const Value& value);

// The one way from a double to an integer: toward zero, forgiving a last-bit error, clamped, NaN as 0.
inline std::int64_t truncate_to_integer(double x) {
  const double nudged = x < 0 ? x - 0x1p-53 : x + 0x1p-53;
  if (nudged > -0x1p63 && nudged < 0x1p63) return static_cast<std::int64_t>(nudged);
  return x > 0 ? INT64_MAX : x < 0 ? INT64_MIN : 0;
}

}  // namespace hoplop
