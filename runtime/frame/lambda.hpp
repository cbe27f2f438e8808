#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

// The part of Java that the lambdas of map are written in. Faults are Errors.
namespace hoplop::java {

struct Array;
using Value = std::variant<std::monostate, bool, std::int64_t, double, std::string, Array>;
struct Array {
  std::vector<Value> items;
};

std::string to_string(const Value& value);

// These throw if the value is of another type.
const std::string& as_text(const Value& value);
std::int64_t as_integer(const Value& value);
double as_number(const Value& value);

using Arguments = std::span<const Value>;
using Function = std::function<Value(Arguments)>;

// A method of String, whose first argument is the string, or a static one such as "Integer.valueOf". A regular
// expression in `literal`, which is the second argument if that is a constant, is compiled once.
Function find_method(std::string_view name, std::size_t arguments, const std::optional<std::string>& literal);

// "x -> BODY" or "(x, y) -> BODY". Several threads may call it at once.
class Lambda {
 public:
  explicit Lambda(std::string_view text);

  std::size_t parameter_count() const { return parameter_count_; }
  Value operator()(Arguments arguments) const { return body_(arguments); }

 private:
  std::size_t parameter_count_ = 0;
  Function body_;
};

}  // namespace hoplop::java
