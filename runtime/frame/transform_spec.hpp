#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/frame/frame.hpp"
#include "runtime/value/list.hpp"

namespace hoplop::kernels {

// What a spec asks for one column.
struct ColumnPlan {
  enum class Coding : std::uint8_t { Pass, Recode, Bin, Hash };
  enum class Impute : std::uint8_t { No, Mean, Mode, Constant };

  Coding coding = Coding::Pass;
  bool dummy = false;
  bool omit = false;
  bool equal_height = false;
  Index buckets = 1;  // The number of bins, or K.
  Impute impute = Impute::No;
  std::string constant;

  // In such a column NaN is missing too.
  bool is_numeric() const { return coding == Coding::Pass || coding == Coding::Bin; }
};

// One plan for each column of `frame`, of which only the width and the names matter.
std::vector<ColumnPlan> parse_transform_spec(std::string_view spec, const Frame& frame);
// Whether the spec counts columns rather than naming them.
bool spec_uses_ids(std::string_view spec);

// One object of a spec.
class SpecObject {
 public:
  static SpecObject parse(std::string_view spec);
  explicit SpecObject(Value object);

  const List& list() const { return object_.as<List>(); }
  // No value if the key is absent.
  Value operator[](std::string_view key) const;
  // Empty if the key is absent; a lone value counts as a list of one.
  std::vector<Value> items(std::string_view key) const;
  std::optional<std::string> text(std::string_view key) const;

 private:
  Value object_;
};

// A whole number from 1 to `most`, however it is spelled. `what` is for the message.
Index spec_count(const Value& value, Index most, std::string_view what);

}  // namespace hoplop::kernels
