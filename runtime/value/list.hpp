#pragma once

#include <string>
#include <vector>

#include "runtime/value/value.hpp"

namespace hoplop {

// A DML list. A kernel with several results returns them as an unnamed one.
struct List final : Object {
  static constexpr Kind kind = Kind::List;

  List() = default;
  explicit List(std::vector<Value> values, std::vector<std::string> labels = {})
      : entries(std::move(values)), names(std::move(labels)) {}
  List(const List&) = default;
  List(List&&) = default;
  List& operator=(const List&) = default;
  List& operator=(List&&) = default;
  ~List() override;

  Index size() const { return static_cast<Index>(entries.size()); }
  bool is_named() const { return !names.empty(); }

  std::vector<Value> entries;
  std::vector<std::string> names;  // One for each entry, or none.
};

}  // namespace hoplop
